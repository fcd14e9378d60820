import { messageOf, Problem, type ProblemDocument } from '@/domain/problem';
import type { AnswerOf, Query, QueryOf, Question } from '@/domain/questions/question';
import { apiPath } from '@/domain/questions/url';
import type { ApiRequest, Transport } from './transport';

const unreachable = () =>
  new Problem(503, 'Rolecall cannot be reached', 'Check that it is running. This page tries again by itself.');

export const asProblem = (error: unknown) =>
  error instanceof Problem ? error : new Problem(500, 'Something went wrong', messageOf(error));

/** Resolves to a successful response, or rejects with a Problem. */
export async function call(transport: Transport, request: ApiRequest): Promise<Response> {
  const response = await transport(request).catch((error) => {
    throw error instanceof Problem ? error : unreachable();
  });
  if (response.ok) return response;
  // A proxy in between answers with pages of its own.
  const document: Partial<ProblemDocument> = await response.json().catch(() => ({}));
  const { title = 'The request failed', detail = `The server answered ${response.status}.` } = document;
  throw new Problem(response.status, title, detail, {
    parameter: document.parameter,
    suggestions: document.suggestions,
  });
}

/** One page of an answer. The question's body parameter, where it is given, is POSTed. */
export async function ask<Q extends Question>(transport: Transport, question: Q, query: Query, signal?: AbortSignal) {
  const { [question.body?.parameter ?? '']: body, ...rest } = query;
  const post = body && {
    method: 'POST' as const,
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ [`${question.body?.parameter}`]: body }),
  };
  const response = await call(transport, { path: apiPath(question, rest as QueryOf<Q>), signal, ...post });
  return (await response.json()) as AnswerOf<Q>;
}
