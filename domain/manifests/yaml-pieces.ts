import { CORE_SCHEMA, loadAll, mergeTag, parseEvents, YAMLException } from 'js-yaml';
import { messageOf } from '../problem';
import type { DocumentListener } from './documents';
import { excessOf, READ_LIMITS } from './limits';

const OPTIONS = {
  schema: CORE_SCHEMA.withTags(mergeTag),
  maxDepth: READ_LIMITS.nesting,
  maxAliases: READ_LIMITS.aliases,
};
const HELM_ACTION = /\{\{-?\s*(\.|\$|if |end|include |range |template |with |define |toYaml )/;

/** Calling js-yaml once for each small piece is four times slower than calling it for many together. */
const BATCH_CHARACTERS = 256 * 1024;

/** A document, or one item of a list with its dash. */
export interface Piece {
  /** Empty for one that was refused. */
  lines: string[];
  /** The file's line number for each of `lines`. */
  numbers: number[];
  line: number;
  memberLines?: number[];
  isItem?: boolean;
  mayHaveAnchor?: boolean;
}

/** An ampersand in an annotation looks like an anchor to anything but the parser. */
export function definesAnchor(lines: readonly string[]): boolean {
  try {
    return parseEvents(lines.join('\n'), OPTIONS).some((event) => 'anchorStart' in event && event.anchorStart >= 0);
  } catch {
    // The fault is reported when the piece is parsed for its value.
    return false;
  }
}

/** Parses pieces in batches, and those of a batch that fails one by one, so that a broken piece costs only itself. */
export class YamlPieces {
  #queue: { piece: Piece; text: string }[] = [];
  #size = 0;

  constructor(private readonly listener: DocumentListener) {}

  add(piece: Piece) {
    const text = `${piece.lines.join('\n')}\n`;
    this.#queue.push({ piece, text });
    this.#size += text.length;
    if (this.#size >= BATCH_CHARACTERS) this.flush();
  }

  flush() {
    const queue = this.#queue;
    this.#queue = [];
    this.#size = 0;
    let values: unknown[] = [];
    try {
      values = loadAll(queue.map(({ text }) => `---\n${text}`).join(''), OPTIONS);
    } catch {
      // Each is parsed again below, which names the one at fault.
    }
    for (const [index, { piece, text }] of queue.entries()) {
      const { line, memberLines, isItem } = piece;
      const parsed = values.length === queue.length ? values[index] : this.#parseAlone(piece, text);
      const value = piece.mayHaveAnchor ? this.#unlessVast(parsed, text, line) : parsed;
      this.listener.document({ value: isItem && Array.isArray(value) ? value[0] : value, line, memberLines, isItem });
    }
  }

  #parseAlone({ numbers, line }: Piece, text: string): unknown {
    try {
      return loadAll(text, OPTIONS)[0];
    } catch (error) {
      const { reason, mark } = error instanceof YAMLException ? error : { reason: messageOf(error), mark: undefined };
      const at = (mark && numbers[Math.min(mark.line, numbers.length - 1)]) ?? line;
      this.listener.warn('unreadable', at, `skipped a document that is not valid YAML: ${explain(reason, text)}`);
      return undefined;
    }
  }

  #unlessVast(value: unknown, text: string, line: number): unknown {
    const { aliasGrowth, documentBytes } = READ_LIMITS;
    if (!excessOf(value, Math.min(text.length * aliasGrowth, documentBytes))) return value;
    const message = `skipped a document whose YAML aliases make it over ${aliasGrowth} times as large, or too deep.`;
    this.listener.warn('too-large', line, message);
    return undefined;
  }
}

function explain(reason: string, text: string) {
  if (HELM_ACTION.test(text)) return 'it is a Helm template. Render it first, with `helm template`.';
  if (/(^|:)\u00A0/m.test(text)) return 'it has no-break spaces, as text copied from a web page does.';
  if (reason.includes('duplicated mapping key')) return 'a key occurs twice. Is a "---" missing between two objects?';
  if (reason.includes('maxDepth')) return `it is nested more than ${READ_LIMITS.nesting} levels deep.`;
  if (reason.includes('maxAliases')) return `it has more than ${READ_LIMITS.aliases} aliases.`;
  // Alias and tag errors go on to quote the input.
  return `${reason.replace(/\s*("|!<).*/s, '')}.`;
}
