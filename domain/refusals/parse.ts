import { getOrAdd } from '../collections';
import { Problem } from '../problem';
import { readDenial, readDotted, readEscalation, readKubeletDenial, readReason, type Target } from './grammars';
import { tidy, unquote, unwrap } from './quoting';
import { newRefusal, type Reading, readingKey } from './refusal';

export interface Excerpt {
  /** Each different refusal once, in the order of first appearance. */
  readings: (Reading & { count: number })[];
  /** Messages that begin as a refusal does, but were cut off or altered. */
  unreadable: number;
}

/** A quote under up to four layers of escaping, or doubled as in CSV. */
const QUOTE = String.raw`""(?=[^\s"])|\\{0,15}"`;

/** Where the telling part of a message begins. Each is read only up to the next, which keeps the work linear. */
const OPENING = new RegExp(
  [
    String.raw`(?<![\w-])[Uu]ser\s(?<quote>${QUOTE})`,
    String.raw`(?<kubelet>Forbidden\s\(user=)`,
    String.raw`attempt\sto\sgrant\sextra|must\shave\scluster-admin\sprivileges`,
    String.raw`(?<=\sis\sforbidden:\s)(?<admission>\S)`,
    String.raw`(?<alone>admission\swebhook\s\\{0,15}"|ValidatingAdmissionPolicy\s'|node\sselection\sby\s)`,
  ].join('|'),
  'g',
);

/** A name has at most 253 characters, and so has a group. */
const TARGET_LENGTH = 800;

// A lookbehind reads from right to left, so this costs the length of the target and not of the line.
const TARGET = /(?<=(\\?)([\w.-]+)(?:\s"((?:\\"|[^"])*)")?\sis\s(?:forbidden|invalid:\s?):\s)/y;

function targetBefore(text: string): Target {
  TARGET.lastIndex = text.length;
  const [, backslash, word, name] = TARGET.exec(text) ?? [];
  if (!word) return {};
  // Some logs escape line ends and nothing else, which leaves the n of \n stuck to the word.
  return { ...readDotted(backslash ? word.slice(1) : word), name: name ? unquote(name) : null };
}

const quoteIn = (text: string) => new RegExp(QUOTE).exec(text)?.[0] ?? '"';

function readAt(text: string, opening: RegExpExecArray, from: number, to: number): Reading | undefined {
  const { kubelet, admission, alone } = opening.groups ?? {};
  const [before, rest] = [text.slice(from, opening.index), text.slice(opening.index, to)];
  const quote = opening.groups?.quote ?? /(""|\\{0,15}")\sis\s\w+:\s(?::\s)?$/.exec(before)?.[1] ?? quoteIn(rest);
  const [target, message] = [targetBefore(unwrap(before, quote)), unwrap(rest, quote)];
  if (kubelet) return readKubeletDenial(rest);
  const ofAdmission = { refusal: newRefusal('admission', target), reason: readReason(message) };
  if (admission || alone) return ofAdmission;
  // Admission plugins also speak of a user, but only in lower case and without listing its groups.
  const namesUser = target.resource && /^user\s"[^"]*"\s[a-z]/.test(message);
  return readEscalation(message, target) ?? readDenial(message, target) ?? (namesUser ? ofAdmission : undefined);
}

/** An opening inside the reason of the message before it is part of that message. */
function openingsIn(text: string): RegExpExecArray[] {
  const openings: RegExpExecArray[] = [];
  let searchedTo = 0;
  let isSameLine = false;
  for (const opening of text.matchAll(OPENING)) {
    const last = openings.at(-1)?.groups;
    const between = text.slice(searchedTo, opening.index);
    isSameLine &&= !/\n|\\n/.test(between);
    searchedTo = opening.index;
    const continues = isSameLine && (last?.admission || last?.alone) && between.endsWith(': ');
    if (continues && opening.groups?.alone && !between.endsWith('Error creating: ')) continue;
    openings.push(opening);
    isSameLine = true;
  }
  return openings;
}

/** Every refusal in a text as it was copied: a log excerpt, JSON, YAML, or the output of kubectl or Helm. */
export function parseRefusals(copied: string): Excerpt {
  const text = tidy(copied);
  const openings = openingsIn(text);
  const groups = new Map<string, Excerpt['readings'][number]>();
  let unreadable = 0;
  let last: Reading | undefined;
  for (const [index, opening] of openings.entries()) {
    const from = Math.max(openings[index - 1]?.index ?? 0, opening.index - TARGET_LENGTH);
    const reading = readAt(text, opening, from, openings[index + 1]?.index ?? text.length);
    const before = text.slice(Math.max(0, opening.index - 12), opening.index);
    // OpenShift 3 repeats a refusal in its own words, after a colon.
    const isEcho = /(?:"|scope):\s$/.test(before) && last?.refusal.user === reading?.refusal.user;
    if (!reading) unreadable += Number(/forbidden:\s$/.test(before));
    else if (!isEcho || !reading.refusal.user)
      getOrAdd(groups, readingKey(reading), () => ({ ...reading, count: 0 })).count++;
    last = reading;
  }
  return { readings: [...groups.values()], unreadable };
}

const LOOKALIKES: [RegExp, string][] = [
  [
    /no matches for kind|doesn't have a resource type|strict decoding error/,
    'The cluster does not serve this kind, version or field. Check the manifest: that gives its rbac/v1 form.',
  ],
  [
    /rolebindings\.rbac\.authorization\.k8s\.io \S+ not found/,
    'When a binding is being written, this “not found” names the role that it refers to: create that role first.',
  ],
  [/cannot change roleRef/, 'The role of a binding cannot change: delete the binding and create it again.'],
  [
    /Unauthorized|must be logged in/,
    '“Unauthorized” is HTTP 401: the credentials were missing, expired or unknown, so RBAC was never asked.',
  ],
];

export function noRefusalIn(text: string, { unreadable }: Excerpt): Problem {
  const hint = unreadable
    ? 'The message is cut off or broken in the middle of a word. Copy all of it.'
    : (LOOKALIKES.find(([lookalike]) => lookalike.test(text))?.[1] ??
      'Paste the whole error, with the part that says “is forbidden” or “User "…" cannot …”.');
  return new Problem(422, 'No refusal found', `No refusal was found in this text. ${hint}`, { parameter: 'text' });
}
