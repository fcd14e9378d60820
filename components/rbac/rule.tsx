import type { PolicyRule } from '@/domain/rbac/objects';
import { describeTarget, splitResource } from '@/domain/rbac/rules';
import { DataTable } from '../ui/data-table';
import { Some } from '../ui/some';

const WRAPPING = 'flex min-w-0 flex-wrap items-baseline gap-x-1.5 gap-y-0.5';

const targetsOf = ({ apiGroups, resources, nonResourceURLs }: PolicyRule) => [
  ...(apiGroups ?? []).flatMap((group) =>
    (resources ?? []).map((path) => describeTarget({ group, ...splitResource(path) })),
  ),
  ...(nonResourceURLs ?? []),
];

const VerbChips = ({ verbs }: { verbs: readonly string[] }) => (
  <Some items={verbs} most={10}>
    {(verb) => <span className="name rounded bg-ink/6 px-1.5 text-xs/5">{verb}</span>}
  </Some>
);

const Words = ({ words }: { words: readonly string[] }) => (
  <Some items={words} most={8}>
    {(word) => <span className="name not-last:after:text-muted not-last:after:content-[',']">{word || '""'}</span>}
  </Some>
);

export const Verbs = ({ verbs }: { verbs: readonly string[] }) => (
  <span className={`${WRAPPING} gap-x-1!`}>
    <VerbChips verbs={verbs} />
  </span>
);

/** What a rule is about: its resources or URLs, and the names that it is limited to. */
export const Targets = ({ rule }: { rule: PolicyRule }) => (
  <span className={WRAPPING}>
    <span className={WRAPPING}>
      <Words words={targetsOf(rule)} />
    </span>
    {rule.resourceNames?.length ? (
      <span className={WRAPPING}>
        <span className="text-muted text-xs">named</span>
        <Words words={rule.resourceNames} />
      </span>
    ) : null}
  </span>
);

/** One rule on one line: verbs, then resources. */
export const Rule = ({ rule }: { rule: PolicyRule }) => (
  <span className={WRAPPING}>
    <Verbs verbs={rule.verbs} />
    <Targets rule={rule} />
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
