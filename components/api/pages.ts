import { MAX_LIMIT } from '@/domain/questions/parameters';
import type { AnswerOf, Query, Question } from '@/domain/questions/question';
import { ask } from './call';
import type { Transport } from './transport';

interface Page {
  next?: string | null;
  items?: unknown[];
  revisions?: unknown[];
  olderRevisions?: unknown[];
}

export const nextCursor = (answer: unknown) => (answer as Page).next ?? undefined;

/** The first page's answer with the rows of them all. */
export function joinPages<Answer>(answers: Answer[]): Answer {
  const pages = answers as Page[];
  const [first, last] = [pages[0], pages.at(-1)];
  if (first === last) return first as Answer;
  const rows = first?.items
    ? { items: pages.flatMap(({ items = [] }) => items) }
    : { revisions: pages.flatMap(({ revisions = [] }) => revisions), olderRevisions: last?.olderRevisions };
  return { ...first, ...rows, next: last?.next } as Answer;
}

/** An export holds every row, however few are on the screen. */
export async function askInFull<Q extends Question>(transport: Transport, question: Q, query: Query) {
  const pages: AnswerOf<Q>[] = [];
  let cursor: string | undefined;
  do {
    pages.push(await ask(transport, question, { ...query, limit: String(MAX_LIMIT), cursor }));
    cursor = nextCursor(pages.at(-1));
  } while (cursor);
  return joinPages(pages);
}
