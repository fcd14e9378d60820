const numbers = new Intl.NumberFormat('en');
const conjunction = new Intl.ListFormat('en-GB', { type: 'conjunction' });
const disjunction = new Intl.ListFormat('en-GB', { type: 'disjunction' });

export const plural = (n: number, one: string, several = `${one}s`) => (n === 1 ? one : several);

export const count = (n: number, one: string, several?: string) => `${numbers.format(n)} ${plural(n, one, several)}`;

export const anyOf = (words: readonly string[]) => disjunction.format(words);

/** "a, b and c", or "a, b, c and 4 more" past `most`. `total` is for words that are only the start of a list. */
export const allOf = (words: readonly string[], most = Number.POSITIVE_INFINITY, total = words.length) =>
  conjunction.format(words.length > most ? [...words.slice(0, most), `${numbers.format(total - most)} more`] : words);

export const capitalize = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** Code-unit order: the same on every machine, which keeps pages and exports stable. */
export const compareText = (a: string, b: string) => (a === b ? 0 : a < b ? -1 : 1);
