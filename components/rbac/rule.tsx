import clsx from 'clsx';
import type { AnswerOf } from '@/domain/questions/question';
import type { whoCanQuestion } from '@/domain/questions/who-can';
import type { PolicyRule } from '@/domain/rbac/objects';
import {
  describeTarget,
  listsOrStar,
  listsPath,
  listsResource,
  resourcePath,
  splitResource,
} from '@/domain/rbac/rules';
import { DataTable } from '../ui/data-table';
import { Some } from '../ui/some';

/** What was asked. The part of a rule that answers it comes first, and the rest recedes. */
export type AskedPermission = AnswerOf<typeof whoCanQuestion>['permission'];

interface Word {
  text: string;
  recedes?: boolean;
}

const WRAPPING = 'flex min-w-0 flex-wrap items-baseline gap-x-1.5 gap-y-0.5';

const answersFirst = (words: Word[]) => words.toSorted((a, b) => Number(a.recedes ?? 0) - Number(b.recedes ?? 0));

function targetsOf({ apiGroups, resources, nonResourceURLs }: PolicyRule, asked?: AskedPermission): Word[] {
  const wanted = asked?.resource && resourcePath({ ...asked, resource: asked.resource });
  return answersFirst([
    ...(apiGroups ?? []).flatMap((group) =>
      (resources ?? []).map((path) => ({
        text: describeTarget({ group, ...splitResource(path) }),
        recedes: asked && !(wanted && listsOrStar([group], asked.group ?? '') && listsResource([path], wanted)),
      })),
    ),
    ...(nonResourceURLs ?? []).map((url) => ({ text: url, recedes: asked && !listsPath([url], asked.path ?? '') })),
  ]);
}

const Words = ({ words, most }: { words: Word[]; most: number }) => (
  <Some items={words} most={most}>
    {({ text, recedes }) => (
      <span className={clsx("name not-last:after:text-muted not-last:after:content-[',']", recedes && 'text-muted')}>
        {text || '""'}
        {text === '*.*' && <span className="font-sans text-muted text-xs"> every resource</span>}
      </span>
    )}
  </Some>
);

export function Verbs({ verbs, asked }: { verbs: readonly string[]; asked?: AskedPermission }) {
  const words = verbs.map((text) => ({ text, recedes: asked && text !== '*' && !asked.verbs.includes(text) }));
  return (
    <span className={`${WRAPPING} gap-x-1!`}>
      <Some items={answersFirst(words)} most={10}>
        {({ text, recedes }) => (
          <span
            className={clsx(
              'name rounded px-1.5 text-xs/5',
              recedes ? 'text-muted ring-1 ring-line ring-inset' : 'bg-ink/7',
            )}
          >
            {text}
            {text === '*' && <span className="font-sans"> every verb</span>}
          </span>
        )}
      </Some>
    </span>
  );
}

/** What a rule is about: its resources or URLs, and the names that it is limited to. */
export function Targets({ rule, asked }: { rule: PolicyRule; asked?: AskedPermission }) {
  const names = (rule.resourceNames ?? []).map((text) => ({
    text,
    recedes: asked?.name !== undefined && text !== asked.name,
  }));
  return (
    <span className={WRAPPING}>
      <span className={WRAPPING}>
        <Words words={targetsOf(rule, asked)} most={asked ? 3 : 8} />
      </span>
      {names.length > 0 && (
        <span className={WRAPPING}>
          <span className="text-muted text-xs">named</span>
          <Words words={answersFirst(names)} most={8} />
        </span>
      )}
    </span>
  );
}

/** One rule on one line: verbs, then resources. */
export const Rule = ({ rule, asked }: { rule: PolicyRule; asked?: AskedPermission }) => (
  <span className={WRAPPING}>
    <Verbs verbs={rule.verbs} asked={asked} />
    <Targets rule={rule} asked={asked} />
  </span>
);

export const RulesTable = ({ rules, label = 'Rules' }: { rules: readonly PolicyRule[]; label?: string }) => (
  <DataTable
    label={label}
    rows={rules}
    rowKey={(_, index) => index}
    columns={[
      { header: 'Resources', bare: true, cell: (rule) => <Targets rule={rule} /> },
      { header: 'Verbs', bare: true, cell: ({ verbs }) => <Verbs verbs={verbs} /> },
    ]}
  />
);
