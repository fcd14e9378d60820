import { Time } from './time';

const TIMESTAMP = /(?<=^|[\s(])(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)/;

/** A sentence of the server's, with its times shown like every other time on the page. */
export const Sentence = ({ text }: { text: string }) =>
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts have no identity but their place.
  text.split(TIMESTAMP).map((part, index) => (index % 2 === 1 ? <Time key={index} at={part} /> : part));
