import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Scope } from './scope';

const USERS = ['a', 'b', 'c', 'd'];

const edit = (index, users) => {
  const ref = { kind: 'ClusterRoleBinding', name: `binding-${index}` };
  const subjects = users?.map((name) => ({ kind: 'User', name }));
  return { ref, object: subjects && { kind: ref.kind, metadata: { name: ref.name }, subjects } };
};

const namesBySubject = (scope) =>
  USERS.map((user) =>
    scope
      .bindingsNaming(`User/${user}`)
      .map(({ metadata }) => metadata.name)
      .sort(),
  );

test('a patched index equals one built anew, and leaves the original scope alone', () => {
  const initial = Array.from({ length: 200 }, (_, index) => edit(index, [USERS[index % 4]]));
  const original = new Scope().with(initial);
  const before = namesBySubject(original);
  const anEdit = fc.tuple(fc.integer({ min: 195, max: 205 }), fc.option(fc.subarray(USERS), { nil: undefined }));
  fc.assert(
    fc.property(fc.array(fc.array(anEdit, { maxLength: 4 }), { maxLength: 3 }), (steps) => {
      const edits = steps.map((step) => step.map(([index, users]) => edit(index, users)));
      const patched = edits.reduce((scope, step) => scope.with(step), original);
      expect(namesBySubject(patched)).toEqual(namesBySubject(new Scope().with([...initial, ...edits.flat()])));
      expect(namesBySubject(original)).toEqual(before);
    }),
    { seed: 1 },
  );
});
