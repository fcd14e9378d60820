'use client';

import { unique } from '@/domain/collections';
import { clustersQuestion } from '@/domain/questions/clusters';
import { MAX_LIMIT } from '@/domain/questions/parameters';
import { useUrl } from '../url/use-url';
import { useAnswer } from './use-answer';

/** Every cluster, and the one that this page is about: the one named, or the only one. A comparison may name two. */
export function useClusters() {
  const { cluster, search } = useUrl();
  // The view of a failure reads this list too, and would ask again without end each time that it appeared.
  const answered = useAnswer(clustersQuestion, { limit: String(MAX_LIMIT) }, { retryOnMount: false });
  const clusters = answered.answer?.items;
  const current = clusters?.find(({ name }) => (cluster ? name === cluster : clusters.length === 1));
  const named = ['left', 'right'].flatMap((side) => search.get(`${side}.cluster`) || (current?.name ?? cluster ?? []));
  return { ...answered, clusters, current, shownNames: unique(named) };
}
