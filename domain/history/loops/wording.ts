import { groupBy, unique } from '../../collections';
import { pluralOf } from '../../rbac/kinds';
import { type BindingSubject, describeRef, type PolicyRule } from '../../rbac/objects';
import { describeRule } from '../../rbac/rules';
import { subjectOfUser } from '../../rbac/subjects';
import { allOf, count } from '../../wording';
import type { Finding } from './findings';

const decimal = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });

/** Seconds for as long as they are readable, since a period is recognised by its digits: "198.8 s". */
export function describeSeconds(seconds: number): string {
  if (seconds < 0.1) return `${decimal.format(seconds * 1000)} ms`;
  if (seconds < 600) return `${decimal.format(seconds)} s`;
  return seconds < 7200 ? `${decimal.format(seconds / 60)} min` : `${decimal.format(seconds / 3600)} h`;
}

/** A field's value, one line for each item of a list. */
export function describeValue(field: string, value: unknown): string[] {
  if (value == null || (Array.isArray(value) && value.length === 0)) return ['(none)'];
  if (field === 'subjects') return (value as BindingSubject[]).map(describeRef);
  if (field === 'rules') return (value as PolicyRule[]).map(describeRule);
  return [value].flat().map((item) => (typeof item === 'string' ? item : JSON.stringify(item)));
}

function describeWriters({ actors, managers }: Finding): string {
  const names =
    actors.length > 0
      ? actors.map(subjectOfUser).map(({ namespace, name }) => (namespace ? `${namespace}/${name}` : name))
      : managers;
  return names.length > 0 ? allOf(names, 3) : 'An unknown writer';
}

/** One sentence. Names keep their case, so it may begin with a small letter. */
export function describeFinding(finding: Finding, refusals = 0): string {
  const { type, actors, managers, loops, steps, period } = finding;
  const isOne = (actors.length > 0 ? actors : managers).length <= 1;
  const verb = (word: string) => (isOne ? `${word}s` : word);
  const kinds = unique(loops.map(({ ref }) => ref.kind));
  const [first, kind] = [loops[0], kinds.length === 1 ? kinds[0] : undefined];
  const what =
    first && loops.length === 1 ? describeRef(first.ref) : `${loops.length} ${kind ? pluralOf(kind) : 'objects'}`;
  const when = period === undefined ? 'at irregular times' : `every ${describeSeconds(period / 1000)}`;
  const fields = unique(loops.flatMap((loop) => loop.fields ?? []));
  const isContentKnown = steps.filter(({ changes }) => changes).length * 2 >= steps.length;
  const deeds = {
    recreate: `${verb('delete')} and ${verb('re-create')} ${what} ${when}${refusals > 0 ? `, and ${count(refusals, 'request was', 'requests were')} refused in the gaps` : ''}`,
    fight: `${isOne ? 'fights with itself' : 'fight'} over ${fields.length > 0 ? `${allOf(fields, 2)} of ` : ''}${what} ${when}`,
    'no-op': `${verb('write')} ${what} ${when}, and nothing changes`,
    rewrite: `${verb('rewrite')} ${what} ${when}, ${isContentKnown ? 'and no access changes' : 'with unknown effect'}`,
  };
  return `${describeWriters(finding)} ${deeds[type]}.`;
}

const NOUNS = { recreate: 're-creation', fight: 'fight', 'no-op': 'no-op loop', rewrite: 'rewrite' };

export function describeFindings(findings: readonly Finding[]): string {
  const [only] = findings;
  if (only && findings.length === 1) return `1 loop: ${describeFinding(only)}`;
  if (only && findings.every(({ type }) => type === only.type))
    return `${count(findings.length, NOUNS[only.type])} were found.`;
  const counts = Array.from(
    groupBy(findings, ({ type }) => type),
    ([type, alike]) => count(alike.length, NOUNS[type]),
  );
  return `${count(findings.length, 'loop')}: ${allOf(counts)}.`;
}
