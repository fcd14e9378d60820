'use client';

import { clustersQuestion } from '@/domain/questions/clusters';
import { MAX_LIMIT } from '@/domain/questions/parameters';
import { useUrl } from '../url/use-url';
import { useAnswer } from './use-answer';

/** Every cluster, and the one that this page is about: the one named, or the only one. */
export function useClusters() {
  const { cluster } = useUrl();
  const answered = useAnswer(clustersQuestion, { limit: String(MAX_LIMIT) });
  const clusters = answered.answer?.items;
  const current = clusters?.find(({ name }) => (cluster ? name === cluster : clusters.length === 1));
  return { ...answered, clusters, current };
}
