import { expect, it } from 'vitest';
import { describeChange } from '@/domain/refusals/wording';
import { mentionOf, mentionsIn, namespaceMentions, splitAtMentions, writerMentions } from './mentions';

const marked = (sentence, mentions) =>
  splitAtMentions(sentence, mentions)
    .map((piece) => (typeof piece === 'string' ? piece : `[${piece.text}](${piece.href})`))
    .join('');
const users = (...names) => mentionsIn(names.map((name) => ({ kind: 'User', name })));

it('links the subjects, objects and namespace that an answer holds', () => {
  const answer = {
    subject: { kind: 'ServiceAccount', namespace: 'ci', name: 'runner' },
    grants: [{ binding: { kind: 'RoleBinding', namespace: 'prod', name: 'ci' } }],
  };
  expect(
    marked('ServiceAccount ci/runner can get pods in prod, through RoleBinding prod/ci.', [
      ...mentionsIn(answer),
      ...namespaceMentions('prod'),
    ]),
  ).toBe(
    'ServiceAccount [ci/runner](/subject?subject=ServiceAccount/ci/runner) can get pods in [prod](/objects?namespace=prod), through RoleBinding [prod/ci](/object?kind=RoleBinding&name=ci&namespace=prod).',
  );
});

it.each([
  ['a longer name', 'User ann.lee and User ann-b and User ann:c did.', users('ann')],
  ['a name that may go on after a space', 'User Ann and User Ann Lee did.', users('Ann')],
  ['a role whose namespace is not given', 'It is bound to Role x.', mentionsIn({ kind: 'Role', name: 'x' })],
  ['a plain word', 'It can get pods in every and in every namespace.', namespaceMentions('every')],
  ['any namespace', 'It can get pods in *.', namespaceMentions('*')],
  [
    'a name that two things bear',
    'It holds edit.',
    [
      mentionOf({ kind: 'ClusterRole', name: 'edit' }, {}, ''),
      { ...mentionOf({ kind: 'Role', namespace: 'prod', name: 'edit' }, {}, ''), text: 'edit' },
    ],
  ],
])('leaves as text %s', (_, sentence, mentions) => {
  expect(marked(sentence, mentions)).toBe(sentence);
});

it('takes the longest of names that begin alike, or hold one another', () => {
  const links = (sentence, mentions) => splitAtMentions(sentence, mentions).flatMap((piece) => piece.text ?? []);
  expect(links('User Ann Lee and User Ann did.', users('Ann', 'Ann Lee'))).toEqual(['Ann Lee', 'Ann']);
  expect(links('User not User bob did.', users('bob', 'not User bob'))).toEqual(['not User bob']);
});

it('links a change’s writer, and whom it impersonated', () => {
  const actor = { user: 'bob', impersonated: 'system:serviceaccount:cd:gitops', confidence: 'exact' };
  const change = { at: '2026-03-01T02:00:00.000Z', actor, did: 'deleted bob' };
  expect(marked(describeChange(change), writerMentions(change))).toBe(
    'at 2026-03-01T02:00:00.000Z [bob](/subject?subject=User/bob), impersonating [cd/gitops](/subject?subject=ServiceAccount/cd/gitops), deleted bob',
  );
});
