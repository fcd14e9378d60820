import { setImmediate } from 'node:timers/promises';
import type { Work } from '@/domain/review/work';

/** A request takes several turns of the event loop, and waits up to this long for each. */
const SLICE_MS = 5;

/** Runs long work while other requests are served. */
export async function inSlices<Result>(work: Work<Result>): Promise<Result> {
  for (let deadline = performance.now() + SLICE_MS; ; ) {
    const step = work.next();
    if (step.done) return step.value;
    if (performance.now() < deadline) continue;
    await setImmediate();
    deadline = performance.now() + SLICE_MS;
  }
}
