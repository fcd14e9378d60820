import type { explainQuestion } from '@/domain/questions/explain';
import type { AnswerOf } from '@/domain/questions/question';
import { type Mention, mentionsIn, namespaceMentions, writerMentions } from '../sentence/mentions';

export type Explained = AnswerOf<typeof explainQuestion>['items'][number];

/** The names that a diagnosis, or the one before it, may speak of. */
export function diagnosisMentions({ refusal, diagnosis }: Explained): Mention[] {
  const causes = [diagnosis, diagnosis.earlier ?? []].flat();
  const turns = causes.flatMap(({ lostBy, allowedSince }) => [lostBy ?? [], allowedSince ?? []].flat());
  const heldIn = causes.flatMap(({ missing = [] }) => missing.flatMap((rule) => rule.heldIn ?? []));
  return [
    ...mentionsIn(diagnosis),
    ...namespaceMentions(refusal.namespace),
    ...heldIn.flatMap((namespace) => namespaceMentions(namespace, {}, 'only in ')),
    ...turns.flatMap(({ change }) => writerMentions(change)),
  ];
}
