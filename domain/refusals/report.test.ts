import { expect, test } from 'vitest';
import { fixLines } from './report';

test('a fix counts everyone whom it affects, though it lists only the first hundred', () => {
  const affects = Array.from({ length: 100 }, (_, index) => ({ subject: { kind: 'User', name: `u${index}` } }));
  expect(fixLines({ title: '', risk: '', command: '', affects, affected: 300 })).toContainEqual(
    expect.stringMatching(/User u4 and 295 more$/),
  );
});
