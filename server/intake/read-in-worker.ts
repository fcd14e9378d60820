import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Evidence, EvidenceSink } from './evidence-reader';
import type { IntakeOptions } from './file-contents';
import type { FileOnDisk } from './paths';
import type { Calls, StreamLabel, WorkerMessage } from './worker-protocol';

export type Input = FileOnDisk | (StreamLabel & { bytes: AsyncIterable<Uint8Array> });

/** Parses off the main thread, so that a server keeps answering. Only what is kept crosses back. */
export async function readInWorker(
  inputs: Iterable<Input> | AsyncIterable<Input>,
  options: IntakeOptions,
  sink: EvidenceSink,
): Promise<Evidence> {
  const queue = (async function* () {
    yield* inputs;
  })();
  let chunks: AsyncIterator<Uint8Array> | undefined;
  const calls: Calls = {
    async nextInput() {
      // The next file of an upload arrives only after all of this one.
      while (await calls.nextChunk());
      const { value: input } = await queue.next();
      if (!input || 'path' in input) return input ?? undefined;
      chunks = input.bytes[Symbol.asyncIterator]();
      return { name: input.name, found: input.found };
    },
    nextChunk: async () => (await chunks?.next())?.value,
    audit: sink.audit,
    objects: sink.objects,
  };

  const worker = new Worker(new URL('./intake.worker.js', import.meta.url), { workerData: options });
  try {
    for await (const [message] of on(worker, 'message') as AsyncIterable<[WorkerMessage]>) {
      if ('evidence' in message) return message.evidence;
      if ('progress' in message) sink.progress?.(message.progress);
      else worker.postMessage(await calls[message.call](message.argument as never));
    }
    throw new Error('The reader ended without a result.');
  } finally {
    await worker.terminate();
  }
}
