'use client';

import type { Problem } from '@/domain/problem';
import { isRequired, parameterNames, type Query, type QueryOf, type Question } from '@/domain/questions/question';
import { asProblem } from '../api/call';
import { type Answered, useAnswer } from '../api/use-answer';
import { readQuestion } from '../url/search';
import { useUrl } from '../url/use-url';

export interface Asked<Q extends Question = Question> extends Answered<Q> {
  question: Q;
  query: QueryOf<Q>;
  /** Required parameters that have no value yet. */
  missing: string[];
  isAsked: boolean;
  setQuery(changes: Query, options?: { replace?: boolean }): void;
}

interface Options<Q extends Question> {
  /** Parameters of the page that are not the question's, such as a tab. Read them with `useUrl`. */
  viewParameters?: readonly string[];
  /** Values that are not in the URL, such as pasted text. They win over it. */
  extra?: QueryOf<Q>;
  /** For a question that needs more than its required parameters. */
  isAsked?(query: QueryOf<Q>): boolean;
}

/** Asks the question that the URL spells. */
export function useQuestion<Q extends Question>(question: Q, options: Options<Q> = {}): Asked<Q> {
  const { search, setQuery } = useUrl();
  let query: Query = {};
  let misspelt: Problem | undefined;
  try {
    query = { ...readQuestion(question, search, options.viewParameters ?? []), ...options.extra };
  } catch (error) {
    query = Object.fromEntries(search);
    misspelt = asProblem(error);
  }
  const missing = parameterNames(question).filter((name) => !query[name] && isRequired(question, name));
  const isAsked = missing.length === 0 && (options.isAsked?.(query as QueryOf<Q>) ?? true);
  const answered = useAnswer(question, query as QueryOf<Q>, { enabled: isAsked && !misspelt });
  return {
    ...answered,
    problem: misspelt ?? answered.problem,
    question,
    query: query as QueryOf<Q>,
    missing,
    isAsked,
    setQuery,
  };
}
