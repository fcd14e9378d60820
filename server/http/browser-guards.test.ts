import { expect, it } from 'vitest';
import { refuseCrossSiteWrite } from './browser-guards';

it.each([
  ['GET', { 'sec-fetch-site': 'cross-site' }, false],
  ['POST', {}, false],
  ['POST', { 'sec-fetch-site': 'same-origin' }, false],
  ['POST', { origin: 'https://rolecall.example.com' }, false],
  // On OpenShift, every tenant's Route is on the same site.
  ['POST', { 'sec-fetch-site': 'same-site' }, true],
  ['DELETE', { 'sec-fetch-site': 'cross-site' }, true],
  ['POST', { origin: 'https://shop.example.com' }, true],
])('%s with %j is refused: %s', (method, headers, isRefused) => {
  const request = { method, headers: { host: 'rolecall.example.com', ...headers } };
  expect(refuseCrossSiteWrite(request) !== undefined).toBe(isRefused);
});
