export interface NamedText {
  name: string;
  text: string;
}

const MARKER = /^--- # rolecall-file: (.*)\r?\n/m;

/** Several files as one text, which a request can carry and from which findings still get their file and line. */
export const joinFiles = (files: readonly NamedText[]) =>
  files.map(({ name, text }) => `--- # rolecall-file: ${name.replace(/[\r\n\u2028\u2029]/g, ' ')}\n${text}\n`).join('');

export function splitFiles(joined: string, defaultName: string): NamedText[] {
  const [head = '', ...rest] = joined.split(MARKER);
  const named = rest.flatMap((name, index) => (index % 2 === 0 ? [{ name, text: rest[index + 1] ?? '' }] : []));
  return head.trim() ? [{ name: defaultName, text: head }, ...named] : named;
}
