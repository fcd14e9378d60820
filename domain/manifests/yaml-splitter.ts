import type { DocumentListener, Splitter } from './documents';
import { describeSize, READ_LIMITS } from './limits';
import { definesAnchor, YamlPieces } from './yaml-pieces';

/** Manifests are often pasted with their Markdown fences. */
const SEPARATOR = /^(---|\.\.\.|```\w*)(\s|$)/;
const LINE_BREAK = /\r\n?|\n/;
const NO_CONTENT = /^(\s*(#|$)|%)/;
const TOP_KEY = /^["']?(\w+)["']?\s*:(?:\s+|$)(.*)/;
const ITEM_START = /^ *-(?=\s|$)/;
const MAYBE_ANCHOR = /(?:^|[\s:,[{])&\S/;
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
  mayHaveAnchor = false;
  /** Left whole, for the parser to refuse. */
  isAmbiguous = false;
  isTooLarge = false;
}

/**
 * Cuts YAML at `---` and between the items of a list, so that a broken piece costs only itself and a dump
 * of any size needs little memory.
 */
export class YamlSplitter implements Splitter {
  #draft = new Draft();
  #partial = '';
  #endedWithReturn = false;
  #line = 0;

  readonly #pieces: YamlPieces;

  constructor(private readonly listener: DocumentListener) {
    this.#pieces = new YamlPieces(listener);
  }

  push(text: string) {
    if (!text) return;
    const lines = text.slice(this.#endedWithReturn && text.startsWith('\n') ? 1 : 0).split(LINE_BREAK);
    this.#endedWithReturn = text.endsWith('\r');
    lines[0] = this.#partial.length > READ_LIMITS.lineBytes ? this.#partial : this.#partial + lines[0];
    this.#partial = lines.pop() ?? '';
    for (const line of lines) this.#take(line);
    // The stream may fail before its end, and what is whole must have been handed on by then.
    this.#pieces.flush();
  }

  end() {
    if (this.#partial) this.#take(this.#partial);
    this.#finishDocument();
    this.#pieces.flush();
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
    draft.mayHaveAnchor ||= text.includes('&') && MAYBE_ANCHOR.test(text);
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
    if (start === undefined || draft.list?.key !== 'items') return;
    draft.hasAnchor ||= draft.mayHaveAnchor && definesAnchor(draft.lines);
    if (draft.hasAnchor) return;
    draft.mayHaveAnchor = false;
    const [lines, numbers] = [draft.lines.splice(start), draft.numbers.splice(start)];
    const line = draft.memberLines.pop() ?? this.#line;
    if (!draft.isTooLarge) this.#pieces.add({ lines, numbers, line, isItem: true });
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
    const { lines, numbers, memberLines, mayHaveAnchor, isTooLarge } = draft;
    this.#pieces.add({ lines: isTooLarge ? [] : lines, numbers, line, memberLines, mayHaveAnchor });
  }
}
