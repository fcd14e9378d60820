import { expect, it } from 'vitest';
import { refuseForeignRequest } from './local-guard';

it.each([
  [{ host: '127.0.0.1:7447' }, undefined],
  [{ host: '[::1]:7447' }, undefined],
  [{ host: 'localhost:7447', origin: 'http://localhost:7447' }, undefined],
  [{}, 'Foreign host'],
  [{ host: 'example.com:7447', origin: 'http://example.com:7447' }, 'Foreign host'],
  [{ host: '127.0.0.1.example.com' }, 'Foreign host'],
  [{ host: 'localhost:7447', origin: 'http://localhost:3000' }, 'Foreign origin'],
  [{ host: 'localhost:7447', origin: 'null' }, 'Foreign origin'],
])('without sign-in, %j is refused as: %s', (headers, title) => {
  expect(refuseForeignRequest(headers)?.title).toBe(title);
});
