import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats a step until the returned function is called, which waits for the step under way. */
export function repeatInBackground(pauseMs: number, step: () => Promise<unknown>): () => Promise<void> {
  let isStopped = false;
  const running = (async () => {
    while (!isStopped) {
      await step();
      await sleep(pauseMs);
    }
  })();
  return () => {
    isStopped = true;
    return running;
  };
}
