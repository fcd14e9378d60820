import type { Instant } from '@/domain/history/time';

/** A shorter delay is within what a reader allows a watch. */
const HELD_UP_MS = 3000;
const TICK_MS = 250;
/** Events that queued during a hold-up have all been read this long after it. */
const BACKLOG_MS = 1500;

/** Notices when this process was frozen or kept waiting, since events that arrive then are older than they look. */
export class HoldUps {
  #tickedAt: Instant;
  #latest = { since: 0, until: 0 };

  constructor(
    private readonly now: () => Instant,
    ended: AbortSignal,
  ) {
    this.#tickedAt = now();
    const timer = setInterval(() => this.#tick(), TICK_MS).unref();
    ended.addEventListener('abort', () => clearInterval(timer));
  }

  #tick(): void {
    this.waitedSince(this.#tickedAt);
    this.#tickedAt = this.now();
  }

  /** No events were read from `start` until now. */
  waitedSince(start: Instant): void {
    const now = this.now();
    if (now - start < HELD_UP_MS) return;
    const since = start <= this.#latest.until ? Math.min(start, this.#latest.since) : start;
    this.#latest = { since, until: now + BACKLOG_MS };
  }

  /** If an event that arrives now may have been waiting, since when. */
  backlogSince(): Instant | undefined {
    this.#tick();
    return this.now() <= this.#latest.until ? this.#latest.since : undefined;
  }
}
