/** A Go-quoted string, as regular-expression source with one group for its content. */
export const QUOTED = String.raw`"((?:[^"\\]|\\.)*)"`;

const ESCAPES: Record<string, string> = { n: '\n', r: '', t: ' ' };

/** Takes off one layer of Go or JSON escapes. The text is a fragment of a log line, so JSON.parse cannot. */
const unescapeOnce = (text: string) =>
  text.replace(/\\(?:u([\da-fA-F]{4})|(.))/gs, (_, code: string | undefined, letter: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPES[letter] ?? letter),
  );

/** Each layer of JSON or logfmt around a message turns the k backslashes before a quote into 2k + 1. */
export function unwrap(text: string, quote: string): string {
  if (quote === '""') return text.replaceAll('""', '"');
  let plain = text;
  for (let backslashes = quote.length - 1; backslashes > 0; backslashes >>= 1) plain = unescapeOnce(plain);
  return plain;
}

const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };

/** The value of a QUOTED group. The API server HTML-escapes three characters, and a folded line was a space. */
export const unquote = (content: string) =>
  unescapeOnce(content.replaceAll('\n', ' ')).replace(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity);

export const quotedWords = (list: string) =>
  Array.from(list.matchAll(new RegExp(QUOTED, 'g')), ([, content = '']) => unquote(content));

const TERMINAL_COLOUR = new RegExp(String.raw`${String.fromCharCode(27)}\[[\d;]{0,20}m`, 'g');

/** Undoes what terminals, chat tools, Terraform's boxes and YAML's line folding do to a message. */
export const tidy = (text: string) =>
  text
    .replace(TERMINAL_COLOUR, '')
    .replace(/[“”]|&quot;|&#34;/g, '"')
    .replace(/\\\r?\n[ \t]*(?:\\(?= ))?/g, '')
    .replace(/[\s│]+/g, (gap) => {
      if (!gap.includes('\n')) return gap.replaceAll('\u00a0', ' ');
      return gap.endsWith('\n') ? '\n' : ' ';
    });
