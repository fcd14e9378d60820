import { expect, it } from 'vitest';
import { RBAC_KINDS } from '../rbac/kinds';
import { FULL_SIGHT } from '../rbac/sight';
import { limitsAt, limitsDuring } from './evidence';

it('stops repeating what the files lacked once the cluster is watched', () => {
  const files = { name: 'prod', caveats: ['Only part.'], leaseUntil: 9000, watches: {} };
  const watch = { state: 'watching', covered: [{ since: 1000, until: 2000 }] };
  const watched = {
    ...files,
    server: 'https://prod',
    watches: Object.fromEntries(RBAC_KINDS.map((kind) => [kind, watch])),
  };
  const notesOf = (record) =>
    limitsAt(record, FULL_SIGHT, { kinds: RBAC_KINDS, namespace: 'shop' }, undefined, 2000).map(({ note }) => note);
  expect(notesOf(files)).toContain('Only part.');
  expect(notesOf(watched)).toEqual([]);
});

it('speaks of no files where one kind was merely listed before another', () => {
  const watchFrom = (since) => ({ state: 'watching', covered: [{ since, until: 2000 }] });
  const watches = { ClusterRole: watchFrom(1000), RoleBinding: watchFrom(1005) };
  const record = { name: 'prod', server: 'https://prod', caveats: [], leaseUntil: 9000, watches };
  const basis = { kinds: ['RoleBinding'], namespace: 'shop' };
  expect(limitsDuring(record, FULL_SIGHT, basis, { since: 0 }, 2000)).toMatchObject([
    { note: expect.stringContaining('earlier changes are not recorded') },
  ]);
});
