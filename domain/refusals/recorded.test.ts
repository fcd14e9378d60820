import { expect, test } from 'vitest';
import { parseRefusals } from './parse';
import { withRecord } from './recorded';

const occurrence = (reason, more) => ({
  ...parseRefusals(`pods "web-64c966cf88-zlsct" is forbidden: ${reason}`).readings[0],
  groups: [],
  ...more,
});

test('a pasted refusal takes its count and namespace only from events that the same plugin refused', () => {
  const recorded = [
    occurrence('violates PodSecurity "restricted:latest"', { namespace: 'web', count: 15, first: 1, last: 2 }),
    occurrence('exceeded quota: pods, used: pods=9', { namespace: 'shop', count: 3, first: 3, last: 4 }),
  ];
  expect(withRecord(occurrence('exceeded quota: pods, used: pods=8'), recorded)).toMatchObject({
    namespace: 'shop',
    count: 3,
  });
  const other = occurrence('unable to validate against any security context constraint');
  expect(withRecord(other, recorded)).toEqual(other);
});
