import type { Instant } from '@/domain/history/time';
import type { KubeClient } from '@/server/kube/client';
import type { Write } from '@/server/store/store';
import type { Tail } from '@/server/store/tail';

/** What the watches of one cluster share while this process holds its lease. */
export interface Session {
  client: KubeClient;
  tail: Tail;
  /** Aborted when the lease is lost or the process stops. */
  ended: AbortSignal;
  /** A transaction that fails if the lease has passed to another process. */
  write(work: (write: Write) => Promise<void>): Promise<void>;
  /** Never repeats and never goes back, so revisions keep the order in which they arrived. */
  now(): Instant;
  reportProblem(problem: string): void;
}

/** The smallest step between two revisions, in milliseconds. */
export const TICK = 0.001;

export function increasingClock(start: Instant): () => Instant {
  let last = start;
  return () => {
    last = Math.max(Date.now(), last + TICK);
    return last;
  };
}
