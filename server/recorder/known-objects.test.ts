import { expect, it } from 'vitest';
import { refKey, refOf } from '@/domain/rbac/objects';
import { bound } from '@/server/store/revisions.fixture';
import { KnownObjects } from './known-objects';

const T = Date.UTC(2026, 0);

it('dates a late event after the stored revision that it replaces, though its own stamp is earlier', () => {
  const stored = bound('a', 'ann', T + 5000);
  const { object } = bound('a', 'bob', 0);
  object.metadata.managedFields = [{ manager: 'tool', operation: 'Update', time: '2026-01-01T00:00:01Z' }];
  const known = new KnownObjects('RoleBinding', new Map([[refKey(refOf(object)), stored]]));
  const [late] = known.withWindows(
    known.observe([{ type: 'MODIFIED', object }], () => T + 9000),
    T,
  );
  expect(late).toMatchObject({ notBefore: T + 1000, at: T + 5000.001 });
});
