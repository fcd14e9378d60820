import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import type { WarningCode } from '@/domain/manifests/documents';
import { messageOf } from '@/domain/problem';
import type { Entry } from './archives';
import { type Bytes, gunzip, peek, tap, transcode } from './byte-streams';
import { INTAKE_LIMITS } from './limits';

export interface InputFile extends Entry {
  /** Met in a folder or an archive, not named by the user. */
  found: boolean;
  /** Set for a regular file on disk. */
  onDisk?: { path: string; size: number };
}

export interface UnpackListener {
  text(file: InputFile, head: string): Promise<void>;
  binary(file: InputFile): void;
  warn(file: string, code: WarningCode, message: string): void;
}

/** Enough to tell formats apart, even behind a licence header or half of a long log line. */
const HEAD_BYTES = 256 * 1024;

const SIGNATURES = [
  { format: 'gzip', at: 0, hex: '1f8b' },
  { format: 'zip', at: 0, hex: '504b0304' },
  { format: 'tar', at: 257, hex: '7573746172' },
  { format: 'xz', at: 0, hex: 'fd377a585a00' },
  { format: 'bzip2', at: 4, hex: '314159265359' },
  { format: 'zstd', at: 0, hex: '28b52ffd' },
  { format: '7z', at: 0, hex: '377abcaf271c' },
] as const;

/** Version control, editors and macOS leave these beside the real files. */
export const isHidden = (name: string) => /(^|\/)(\.(?!\.?\/)|__MACOSX\/|node_modules(\/|$))/.test(name);

/** Stops the whole of one input, where other faults cost only the entry that has them. */
class LimitError extends Error {}

/** A failure that is not the file's, such as the store's or the connection's. It ends the import. */
export class Interruption extends Error {}

function describeFault(error: unknown): [WarningCode, string] {
  const message = messageOf(error);
  if (/unexpected end|central directory/i.test(message)) {
    return ['cut-off', 'the archive is cut off. Whatever could be read ahead of the cut was kept.'];
  }
  if ((error as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA') {
    return ['unreadable', 'stopped at text that is not UTF-8. Save the file as UTF-8.'];
  }
  return ['unreadable', `could not be read to its end: ${message}.`];
}

/** Hands the listener each text file in an input, through any layers of compression and archive. */
export async function unpack(input: InputFile, listener: UnpackListener): Promise<void> {
  const { archiveDepth, archiveEntries, expansion, freeExpansionBytes } = INTAKE_LIMITS;
  let [packed, expanded, entries] = [0, 0, 0];
  const guard = (bytes: Bytes) =>
    tap(bytes, (length) => {
      expanded += length;
      if (expanded > freeExpansionBytes + packed * expansion) {
        throw new LimitError(`it expands to more than ${expansion} times its size. Unpack it first if that is right`);
      }
    });

  async function openLayer(file: InputFile, depth: number) {
    if (depth > archiveDepth) throw new LimitError(`it has more than ${archiveDepth} layers of archive`);
    const { head, bytes } = await peek(file.bytes, HEAD_BYTES);
    const format = SIGNATURES.find(({ at, hex }) => head.toString('hex', at, at + hex.length / 2) === hex)?.format;
    const inner = { name: file.name, found: file.found };
    if (format === 'gzip') return open({ ...inner, bytes: guard(gunzip(bytes)) }, depth + 1);
    // Windows PowerShell saves `kubectl get … > file` as UTF-16.
    const encoding = getBOMEncoding(head);
    if (encoding) return open({ ...inner, bytes: transcode(bytes, encoding) }, depth + 1);
    if (format === 'tar' || format === 'zip') {
      const { tarEntries, zipEntries } = await import('./archives');
      if (format === 'zip') packed = file.onDisk?.size ?? packed;
      for await (const entry of format === 'tar' ? tarEntries(bytes) : zipEntries(bytes, file.onDisk?.path)) {
        if (++entries > archiveEntries) throw new LimitError(`it has more than ${archiveEntries} entries`);
        const name = `${file.name}/${entry.name.replace(/^\.?\//, '')}`;
        const content = format === 'zip' ? guard(entry.bytes) : entry.bytes;
        if (!isHidden(entry.name)) await open({ name, bytes: content, found: true }, depth + 1);
      }
    } else if (format) listener.warn(file.name, 'unreadable', `${format} is not supported. Unpack it first.`);
    else if (head.subarray(0, 512).includes(0)) listener.binary(file);
    else await listener.text({ ...inner, bytes }, head.toString('utf8', 0, HEAD_BYTES));
  }

  async function open(file: InputFile, depth: number): Promise<void> {
    try {
      await openLayer(file, depth);
    } catch (error) {
      if (error instanceof Interruption || (error instanceof LimitError && depth > 0)) throw error;
      if (error instanceof LimitError) listener.warn(file.name, 'too-large', `stopped reading: ${error.message}.`);
      else listener.warn(file.name, ...describeFault(error));
    }
  }

  const countPacked = (length: number) => {
    packed += length;
  };
  await open({ ...input, bytes: tap(input.bytes, countPacked) }, 0);
}
