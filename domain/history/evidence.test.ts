import { expect, it } from 'vitest';
import { RBAC_KINDS } from '../rbac/kinds';
import { FULL_SIGHT } from '../rbac/sight';
import { limitsAt } from './evidence';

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
