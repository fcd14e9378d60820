import { Time } from '../time/time';
import { AppLink } from '../url/app-link';
import { type Mention, splitAtMentions } from './mentions';

const TIMESTAMP = /(?<=^|[\s(])(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)/;

const WithTimes = ({ text }: { text: string }) =>
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts have no identity but their place.
  text.split(TIMESTAMP).map((part, index) => (index % 2 === 1 ? <Time key={index} at={part} /> : part));

const Piece = ({ piece }: { piece: string | Mention }) =>
  typeof piece === 'string' ? (
    <WithTimes text={piece} />
  ) : (
    <AppLink
      href={piece.href}
      className="rounded-xs underline decoration-1 decoration-muted/50 underline-offset-3 hover:text-accent hover:decoration-accent"
    >
      {piece.text}
    </AppLink>
  );

/** A sentence of the server's, with its names as links and its times shown like every other time on the page. */
export const Sentence = ({ text, mentions = [] }: { text: string; mentions?: readonly Mention[] }) =>
  // biome-ignore lint/suspicious/noArrayIndexKey: the pieces have no identity but their place.
  splitAtMentions(text, mentions).map((piece, index) => <Piece key={index} piece={piece} />);
