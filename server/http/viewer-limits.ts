import { LRUCache } from 'lru-cache';
import { Problem } from '@/domain/problem';

export const DEFAULT_RATE_LIMIT = 1200;
const MINUTE_MS = 60_000;
const MOST_VIEWERS = 10_000;
/** A page holds one stream while it is visible. */
export const MOST_STREAMS = 20;

/** Keeps one viewer from using up a shared instance. Each replica counts for itself. */
export class ViewerLimits {
  /** For each viewer, the time at which its allowance is whole again. */
  readonly #rested = new LRUCache<string, number>({ max: MOST_VIEWERS });
  readonly #streams = new Map<string, number>();

  constructor(
    private readonly perMinute = DEFAULT_RATE_LIMIT,
    private readonly now = () => performance.now(),
  ) {}

  /** A minute's allowance can be spent at once, and comes back steadily. */
  countRequest(viewer: string): void {
    const now = this.now();
    const rested = Math.max(this.#rested.get(viewer) ?? 0, now) + MINUTE_MS / this.perMinute;
    const waitMs = Math.round(rested - now - MINUTE_MS);
    if (waitMs > 0) {
      const retryAfter = Math.ceil(waitMs / 1000);
      const detail = `The limit is ${this.perMinute} requests a minute for each viewer. Try again in ${retryAfter} s.`;
      throw new Problem(429, 'Too many requests', detail, { retryAfter });
    }
    this.#rested.set(viewer, rested);
  }

  /** Returns the function that gives the place back. */
  openStream(viewer: string): () => void {
    const open = () => this.#streams.get(viewer) ?? 0;
    if (open() >= MOST_STREAMS)
      throw new Problem(429, 'Too many streams', `Each viewer may hold ${MOST_STREAMS} streams open. Close one.`);
    this.#streams.set(viewer, open() + 1);
    return () => (open() > 1 ? this.#streams.set(viewer, open() - 1) : this.#streams.delete(viewer));
  }
}
