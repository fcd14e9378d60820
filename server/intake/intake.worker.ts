import { once } from 'node:events';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { Bytes } from './byte-streams';
import { EvidenceReader } from './evidence-reader';
import { bytesOf } from './paths';
import type { Calls, WorkerMessage } from './worker-protocol';

const PROGRESS_EVERY_MS = 100;

const port = parentPort as MessagePort;
const post = (message: WorkerMessage) => port.postMessage(message);

// An archive reads ahead while a batch is being stored, so calls queue and each answer belongs to the oldest.
let lastCall: Promise<unknown> = Promise.resolve();
function call<Name extends keyof Calls>(name: Name, ...[argument]: Parameters<Calls[Name]>) {
  lastCall = lastCall.then(async () => {
    post({ call: name, argument });
    return (await once(port, 'message'))[0];
  });
  return lastCall as ReturnType<Calls[Name]>;
}

let reportedAt = 0;
const reader = new EvidenceReader(workerData, {
  audit: (batch) => call('audit', batch),
  objects: (objects) => call('objects', objects),
  progress(progress) {
    if (Date.now() - reportedAt < PROGRESS_EVERY_MS) return;
    reportedAt = Date.now();
    post({ progress });
  },
});

let current: unknown;
async function* streamed(input: unknown): Bytes {
  while (current === input) {
    const chunk = await call('nextChunk');
    if (!chunk) return;
    yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  }
}

for (let input = await call('nextInput'); input; input = await call('nextInput')) {
  current = input;
  if ('path' in input) {
    const { path, found, size, savedAt } = input;
    const onDisk = size === undefined ? undefined : { path, size };
    await reader.read({ name: path, found, onDisk, bytes: bytesOf(path) }, savedAt);
  } else await reader.read({ ...input, bytes: streamed(input) }, Date.now());
  current = undefined;
}
post({ evidence: await reader.finish() });
