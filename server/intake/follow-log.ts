import { type FileHandle, open, readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, parse } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { READ_LIMITS } from '@/domain/manifests/limits';
import { hashOf } from '@/server/store/bodies';
import { readLogPosition, saveLogPosition } from '@/server/store/followed-logs';
import type { Store } from '@/server/store/store';
import { type Bytes, gunzip, peek } from './byte-streams';
import { takeAuditEvents } from './live-audit';
import { cannotRead } from './paths';

const POLL_MS = 500;
const CHUNK_BYTES = 256 * 1024;
/** How much is read between two saved positions while catching up. */
const STEP_BYTES = 16 * 2 ** 20;
/** Enough of the first line to hold its audit ID and its time. */
const IDENTIFYING_BYTES = 4096;
const NEWLINE = 10;

export interface FollowedLog {
  store: Store;
  cluster: string;
  path: string;
  warn(message: string): void;
}

async function* bytesFrom(file: FileHandle, start: number, chunkBytes = CHUNK_BYTES): Bytes {
  for (let position = start; ; ) {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(chunkBytes), 0, chunkBytes, position);
    if (bytesRead === 0) return;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

async function* after(bytes: Bytes, start: number): Bytes {
  let toSkip = start;
  for await (const chunk of bytes) {
    if (chunk.length > toSkip) yield chunk.subarray(toSkip);
    toSkip = Math.max(0, toSkip - chunk.length);
  }
}

/** Undefined until the first line is complete. */
async function identify(bytes: Bytes): Promise<string | undefined> {
  const head = (await peek(bytes, IDENTIFYING_BYTES)).head.toString('latin1', 0, IDENTIFYING_BYTES);
  const firstLine = /^\s*\S.*(?=\r?\n)/.exec(head)?.[0] ?? (head.length === IDENTIFYING_BYTES ? head : undefined);
  return firstLine && hashOf(firstLine);
}

/** Stores the whole lines of one log that have not been stored yet. The position moves only after they commit. */
async function catchUp(log: FollowedLog, file: FileHandle, name: string, signal: AbortSignal) {
  const { store, cluster } = log;
  const isPacked = name.endsWith('.gz');
  const start = bytesFrom(file, 0, IDENTIFYING_BYTES);
  const id = await identify(isPacked ? gunzip(start) : start);
  if (!id) return undefined;
  let position = await readLogPosition(store, cluster, id);
  // It was emptied, and written again from the same first line.
  if (!isPacked && position > (await file.stat()).size) position = 0;
  let held: Buffer[] = [];
  let heldBytes = 0;

  async function storeWholeLines() {
    const text = Buffer.concat(held);
    const length = text.lastIndexOf(NEWLINE) + 1 || (text.length > READ_LIMITS.documentBytes ? text.length : 0);
    if (length === 0) return;
    const label = position > 0 ? `${name}, counting from byte ${position}` : name;
    for (const warning of (await takeAuditEvents(store, cluster, label, [text.subarray(0, length)])).warnings)
      log.warn(warning);
    position += length;
    await store.write((write) => saveLogPosition(write, cluster, id ?? '', position));
    held = [text.subarray(length)];
    heldBytes = 0;
  }

  for await (const chunk of isPacked ? after(gunzip(bytesFrom(file, 0)), position) : bytesFrom(file, position)) {
    if (signal.aborted) return id;
    held.push(chunk);
    heldBytes += chunk.length;
    if (heldBytes >= STEP_BYTES) await storeWholeLines();
  }
  await storeWholeLines();
  return id;
}

/** Oldest first: `audit-TIME.log[.gz]` from the API server, and `audit.log.1` or `audit.log-DATE` from logrotate. */
async function rotatedCopies(path: string) {
  const { name, ext } = parse(path);
  const suffixOf = (each: string, stem: string) => (each.startsWith(stem) ? each.slice(stem.length) : '');
  const isCopy = (each: string) =>
    /^[.-]\d[\d-]*(\.gz)?$/.test(suffixOf(each, basename(path))) ||
    /^-\d{4}-\d\d-\d\dT[\d.-]+$/.test(suffixOf(each.replace(/\.gz$/, '').replace(ext, ''), name));
  const copies = (await readdir(dirname(path))).filter(isCopy).map((each) => join(dirname(path), each));
  const dated = await Promise.all(copies.map(async (copy) => ({ copy, stats: await stat(copy) })));
  return dated.sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs);
}

/**
 * Follows an audit log until `signal` aborts. Each log is known by its first line and has its position in the store,
 * so nothing is lost to a rename, a copy and truncation, compression, or a rotation while Rolecall was stopped.
 */
export async function followLog(log: FollowedLog, signal: AbortSignal): Promise<void> {
  let current: { file: FileHandle; id: string } | undefined;
  const finished = new Set<string>();
  const said = new Set<string>();
  const warnOnce = (path: string, error: unknown) => {
    const message = `${cannotRead(path, error).message} Trying again.`;
    if (!said.has(message)) log.warn(message);
    said.add(message);
  };

  async function readCopies() {
    for (const { copy, stats } of await rotatedCopies(log.path)) {
      const version = `${stats.ino}/${stats.size}`;
      if (finished.has(version)) continue;
      const file = await open(copy).catch((error) => warnOnce(copy, error));
      if (!file) continue;
      await catchUp(log, file, copy, signal)
        .then(
          () => finished.add(version),
          (error) => warnOnce(copy, error),
        )
        .finally(() => file.close());
    }
  }

  async function poll() {
    // The open file may have been moved anywhere, and its writer may not have noticed yet.
    if (current) await catchUp(log, current.file, log.path, signal);
    let file: FileHandle | undefined = await open(log.path);
    try {
      const id = await identify(bytesFrom(file, 0, IDENTIFYING_BYTES));
      const isSameFile = current && (await current.file.stat()).ino === (await file.stat()).ino;
      if (id && id === current?.id && isSameFile) return;
      await readCopies();
      if (!id) return;
      if (current) await catchUp(log, current.file, log.path, signal);
      [current, file] = [{ file, id }, current?.file];
      await catchUp(log, current.file, log.path, signal);
      said.clear();
    } finally {
      await file?.close();
    }
  }

  while (!signal.aborted) {
    await poll().catch((error) => warnOnce(log.path, error));
    await setTimeout(POLL_MS, undefined, { signal }).catch(() => {});
  }
  await current?.file.close();
}
