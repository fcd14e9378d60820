import { CORE_SCHEMA, loadAll, mergeTag, YAMLException } from 'js-yaml';
import { messageOf } from '../problem';
import type { DocumentListener, Splitter } from './documents';
import { describeSize, excessOf, READ_LIMITS } from './limits';

const OPTIONS = {
  schema: CORE_SCHEMA.withTags(mergeTag),
  maxDepth: READ_LIMITS.nesting,
  maxAliases: READ_LIMITS.aliases,
};

/** Manifests are often pasted with their Markdown fences. */
const SEPARATOR = /^(---|\.\.\.|```\w*)(\s|$)/;
const LINE_BREAK = /\r\n?|\n/;
const NO_CONTENT = /^(\s*(#|$)|%)/;
const TOP_KEY = /^["']?(\w+)["']?\s*:(?:\s+|$)(.*)/;
const ITEM_START = /^ *-(?=\s|$)/;
const ANCHOR = /(?:^|[:,[{-])\s*&[^\s&]/;
const HELM_ACTION = /\{\{-?\s*(\.|\$|if |end|include |range |template |with |define |toYaml )/;
/** kubectl prints these ahead of `apiVersion`, so between two joined objects they could belong to either. */
const SORTS_FIRST = /^(aggregationRule|allow\w+)$/;

/** The document being gathered. */
class Draft {
  lines: string[] = [];
  /** The file's line number for each of `lines`, which has holes where items were handed on. */
  numbers: number[] = [];
  size = 0;
  keys = new Set<string>();
  lastKey = '';
  memberLines: number[] = [];
  /** Set while inside `items` or `objects`. */
  list?: { key: string; dash?: string; itemStart?: number };
  /** An alias needs its anchor, so from an anchor on the items stay together. */
  hasAnchor = false;
  /** Left whole, for the parser to refuse. */
  isAmbiguous = false;
  isTooLarge = false;
}

/**
 * Cuts YAML at `---` and between the items of a list, and parses each piece alone. A broken piece then costs only
 * itself, and a dump of any size needs the memory of one object.
 */
export class YamlSplitter implements Splitter {
  #draft = new Draft();
  #partial = '';
  #endedWithReturn = false;
  #line = 0;

  constructor(private readonly listener: DocumentListener) {}

  push(text: string) {
    if (!text) return;
    const lines = text.slice(this.#endedWithReturn && text.startsWith('\n') ? 1 : 0).split(LINE_BREAK);
    this.#endedWithReturn = text.endsWith('\r');
    lines[0] = this.#partial.length > READ_LIMITS.lineBytes ? this.#partial : this.#partial + lines[0];
    this.#partial = lines.pop() ?? '';
    for (const line of lines) this.#take(line);
  }

  end() {
    if (this.#partial) this.#take(this.#partial);
    this.#finishDocument();
  }

  #take(raw: string) {
    this.#line++;
    // Joining files with `cat` leaves their byte-order marks in the middle.
    let text = raw.startsWith('\uFEFF') ? raw.slice(1) : raw;
    if (SEPARATOR.test(text)) {
      this.#finishDocument();
      text = text.replace(SEPARATOR, '');
    }
    if (NO_CONTENT.test(text)) {
      if (this.#draft.lines.length === 0) return;
    } else this.#follow(text);

    const draft = this.#draft;
    draft.size += text.length + 1;
    if (!draft.isTooLarge && (draft.size > READ_LIMITS.documentBytes || text.length > READ_LIMITS.lineBytes)) {
      const [what, limit] =
        text.length > READ_LIMITS.lineBytes ? ['line', READ_LIMITS.lineBytes] : ['document', READ_LIMITS.documentBytes];
      this.listener.warn('too-large', this.#line, `skipped a ${what} of more than ${describeSize(limit)}.`);
      draft.isTooLarge = true;
    }
    if (draft.isTooLarge) return;
    draft.hasAnchor ||= text.includes('&') && ANCHOR.test(text);
    draft.lines.push(text);
    draft.numbers.push(this.#line);
  }

  /** Notices where a top-level key or an item starts. */
  #follow(text: string) {
    const { list } = this.#draft;
    const dash = list && ITEM_START.exec(text)?.[0];
    if (list && dash && dash === (list.dash ?? dash)) {
      this.#finishItem();
      list.dash = dash;
      list.itemStart = this.#draft.lines.length;
      this.#draft.memberLines.push(this.#line);
      return;
    }
    const [, key, rest = ''] = TOP_KEY.exec(text) ?? [];
    if (!key) return;
    this.#finishItem();
    this.#draft.list = undefined;
    const repeats = (key === 'apiVersion' || key === 'kind') && this.#draft.keys.has(key);
    this.#draft.isAmbiguous ||= repeats && SORTS_FIRST.test(this.#draft.lastKey);
    if (repeats && !this.#draft.isAmbiguous) {
      this.#finishDocument();
      const message = 'another object starts here with no "---" before it. Both were read; kubectl would not do that.';
      this.listener.warn('missing-separator', this.#line, message);
    }
    this.#draft.keys.add(key);
    this.#draft.lastKey = key;
    if ((key === 'items' || key === 'objects') && NO_CONTENT.test(rest)) this.#draft.list = { key };
  }

  #finishItem() {
    const draft = this.#draft;
    const start = draft.list?.itemStart;
    if (start === undefined || draft.list?.key !== 'items' || (draft.hasAnchor && !draft.isTooLarge)) return;
    const [lines, numbers] = [draft.lines.splice(start), draft.numbers.splice(start)];
    const line = draft.memberLines.pop() ?? this.#line;
    const item = draft.isTooLarge ? undefined : this.#parse(lines, numbers);
    if (Array.isArray(item)) this.listener.document({ value: item[0], line, isItem: true });
    draft.size = 0;
    draft.isTooLarge = false;
  }

  #finishDocument() {
    const draft = this.#draft;
    const start = draft.list?.itemStart;
    // kubectl ends a list with its `kind`. Half a role is still valid YAML, so only this shows that it is half.
    if (start !== undefined && draft.list?.key === 'items' && draft.keys.has('apiVersion') && !draft.keys.has('kind')) {
      const message = 'the list ends without its "kind", so it is cut off. Its last item was skipped.';
      this.listener.warn('cut-off', draft.memberLines.pop() ?? this.#line, message);
      draft.lines.length = start;
    } else this.#finishItem();

    this.#draft = new Draft();
    const [line] = draft.numbers;
    if (line === undefined) return;
    const value = draft.isTooLarge ? undefined : this.#parse(draft.lines, draft.numbers, draft.hasAnchor);
    this.listener.document({ value, line, memberLines: draft.memberLines });
  }

  #parse(lines: string[], numbers: number[], hasAnchor = false): unknown {
    const text = `${lines.join('\n')}\n`;
    const first = numbers[0] ?? this.#line;
    try {
      const [value] = loadAll(text, OPTIONS);
      const room = Math.min(text.length * READ_LIMITS.aliasGrowth, READ_LIMITS.documentBytes);
      if (!hasAnchor || !excessOf(value, room)) return value;
      const message = `skipped a document whose YAML aliases make it over ${READ_LIMITS.aliasGrowth} times as large, or too deep.`;
      this.listener.warn('too-large', first, message);
    } catch (error) {
      const { reason, mark } = error instanceof YAMLException ? error : { reason: messageOf(error), mark: undefined };
      const line = mark ? (numbers[Math.min(mark.line, lines.length - 1)] ?? first) : first;
      this.listener.warn('unreadable', line, `skipped a document that is not valid YAML: ${explain(reason, text)}`);
    }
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
