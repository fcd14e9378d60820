import { hashOf } from './bodies';

/** PostgreSQL refuses an index entry of over 2,704 bytes, while Kubernetes sets no limit on the name of a role. */
const LONGEST = 400;

/** A stand-in of bounded length for text that goes in an indexed column. Nearly all text stands for itself. */
export const indexable = (text: string) => (text.length > LONGEST ? `${text.slice(0, 300)}…${hashOf(text)}` : text);
