import type { compareQuestion } from '@/domain/questions/compare';
import type { AnswerOf, Query } from '@/domain/questions/question';
import { type Mention, mentionOf, mentionsIn, namespaceMentions } from '../sentence/mentions';

type Answer = AnswerOf<typeof compareQuestion>;

/** Where the links of each side lead. The answer names the cluster, since a side can take it from the other. */
export function sidesOf(answer: Answer, query: Query) {
  const side = (name: 'left' | 'right') => ({ cluster: answer[name].cluster, at: query[`${name}.at`] ?? query.at });
  return { before: side('left'), after: side('right') };
}

export function comparisonMentions(answer: Answer, query: Query): Mention[] {
  const { items, left, right, mirror } = answer;
  const { before, after } = sidesOf(answer, query);
  const subjects = mentionsIn(
    items.map(({ subject }) => subject),
    after,
  );
  if (!mirror) {
    return [...subjects, ...namespaceMentions(left.namespace, before), ...namespaceMentions(right.namespace, after)];
  }
  return [
    ...subjects,
    ...['Yes, ', 'No, '].flatMap((verdict) => namespaceMentions(right.namespace, after, verdict)),
    ...['mirrors ', 'not mirror '].flatMap((verb) => namespaceMentions(left.namespace, before, verb)),
    { ...mentionOf(mirror.role, after, 'subjects as '), text: mirror.role.name },
  ];
}
