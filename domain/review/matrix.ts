import { getOrAdd, groupBy, unique, uniqueBy } from '../collections';
import { compareSubjects } from '../rbac/authorizer';
import { sortVerbs } from '../rbac/coverage';
import type { ApiResource } from '../rbac/discovery';
import { type Grant, takesEffect } from '../rbac/grants';
import { type PolicyRule, refKey, refOf, roleRefOf } from '../rbac/objects';
import { withEffectiveRule } from '../rbac/permission';
import { describeTarget, listsOrStar, listsPath, listsResource, splitResource } from '../rbac/rules';
import type { Snapshot } from '../rbac/snapshot';
import { type Subject, subjectKey, subjectsOf } from '../rbac/subjects';
import { compareText } from '../wording';
import type { Defaults } from './defaults/defaults';

interface MatrixCell {
  /** A verb, or a role as "ClusterRole/view". */
  column: string;
  /** A cell for a whole role has no rule. */
  grants: (Omit<Grant, 'rule'> & { rule?: PolicyRule })[];
  onlyNames?: string[];
}

interface MatrixRow {
  /** Absent: cluster-wide. */
  namespace?: string;
  resource?: string;
  subject?: Subject;
  builtIn: boolean;
  /** Worked out on demand, for the rows of one page. */
  cells(): MatrixCell[];
}

export interface Matrix {
  columns: string[];
  rows: MatrixRow[];
}

const USUAL_VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection'];

type Target = { group: string; resource: string } | { path: string };

const targetsOf = ({ apiGroups = [], resources = [], nonResourceURLs = [] }: PolicyRule): Target[] => [
  ...apiGroups.flatMap((group) => resources.map((resource) => ({ group, resource }))),
  ...nonResourceURLs.map((path) => ({ path })),
];

const labelOf = (target: Target) =>
  describeTarget('path' in target ? target : { group: target.group, ...splitResource(target.resource) });

const isAbout = (rule: PolicyRule, target: Target) =>
  'path' in target
    ? listsPath(rule.nonResourceURLs, target.path)
    : listsOrStar(rule.apiGroups, target.group) && listsResource(rule.resources, target.resource);

function cellsOf(grants: readonly Grant[], target: Target, verbs: readonly string[]): MatrixCell[] {
  const about = grants.filter(({ rule }) => isAbout(rule, target));
  return verbs.flatMap((column) => {
    const giving = about.filter(({ rule }) => listsOrStar(rule.verbs, column));
    const isLimited = giving.every(({ rule }) => rule.resourceNames?.length);
    const onlyNames = isLimited ? unique(giving.flatMap(({ rule }) => rule.resourceNames ?? [])).sort() : undefined;
    return giving.length > 0 ? [{ column, grants: giving, onlyNames }] : [];
  });
}

const rowOrder = (a: MatrixRow, b: MatrixRow) => Number(a.builtIn) - Number(b.builtIn);

/**
 * Resources by verbs: a row for each resource that a rule lists, in the namespace where it is bound. A row's cells
 * hold every grant that applies there, so they take in wildcards and cluster-wide rules.
 */
export function subjectMatrix(
  grants: readonly Grant[],
  discovery: readonly ApiResource[],
  isBuiltIn: (grant: Grant) => boolean,
): Matrix {
  const effective = grants.filter(takesEffect);
  const rules = unique(effective.map(({ rule }) => rule));
  const verbs = sortVerbs([...USUAL_VERBS, ...rules.flatMap((rule) => rule.verbs)]);
  // Thousands of RoleBindings may share one rule, and a RoleBinding grants less of it than a ClusterRoleBinding does.
  const labelled = {
    local: new Map<PolicyRule, [string, Target][]>(),
    clusterWide: new Map<PolicyRule, [string, Target][]>(),
  };
  const labelledTargets = (grant: Grant) =>
    getOrAdd(labelled[grant.binding.namespace ? 'local' : 'clusterWide'], grant.rule, () =>
      targetsOf(withEffectiveRule(grant, discovery)?.rule ?? { verbs: [] }).map((each): [string, Target] => [
        labelOf(each),
        each,
      ]),
    );
  const byNamespace = groupBy(effective, ({ binding }) => binding.namespace ?? '');

  const rows = [...byNamespace.keys()].sort().flatMap((namespace) => {
    const own = byNamespace.get(namespace) ?? [];
    const targets = new Map<string, { target: Target; builtIn: boolean }>();
    for (const grant of own) {
      const builtIn = isBuiltIn(grant);
      for (const [label, target] of labelledTargets(grant)) {
        getOrAdd(targets, label, () => ({ target, builtIn })).builtIn &&= builtIn;
      }
    }
    const applying = () => (namespace ? [...own, ...(byNamespace.get('') ?? [])] : own);
    return [...targets]
      .sort(([a], [b]) => Number(a.startsWith('/')) - Number(b.startsWith('/')) || compareText(a, b))
      .map(([resource, { target, builtIn }]): MatrixRow => {
        const cells = () => cellsOf(applying(), target, verbs);
        return { namespace: namespace || undefined, resource, builtIn, cells };
      });
  });
  return { columns: verbs, rows: rows.sort(rowOrder) };
}

/** Subjects by roles: those bound in the namespace, then those bound cluster-wide, who hold the role there too. */
export function namespaceMatrix(snapshot: Snapshot, defaults: Defaults, namespace: string | undefined): Matrix {
  const columns = new Set<string>();
  const rows = (namespace ? [namespace, undefined] : [undefined]).flatMap((scope) => {
    const held = snapshot
      .scope(scope)
      .bindings()
      .flatMap((binding) => {
        const link = { binding: refOf(binding), role: roleRefOf(binding) };
        const column = `${link.role.kind}/${link.role.name}`;
        return subjectsOf(binding).flatMap((subject) => [
          { subject, column, grant: link, builtIn: defaults.isDefaultSubject(binding, subject) },
          ...((subject.kind === 'Group' && snapshot.membersOf(subject.name)) || []).map((member) => ({
            subject: member,
            column,
            grant: { ...link, via: subject },
            builtIn: false,
          })),
        ]);
      });
    for (const { column } of held) columns.add(column);
    return [...groupBy(held, ({ subject }) => subjectKey(subject)).values()]
      .map((all) => ({
        namespace: scope,
        subject: all[0]?.subject as Subject,
        builtIn: all.every(({ builtIn }) => builtIn),
        cells: () =>
          [...groupBy(all, ({ column }) => column)].map(([column, alike]) => ({
            column,
            grants: uniqueBy(
              alike.map(({ grant }): MatrixCell['grants'][number] => grant),
              ({ binding, via }) => `${refKey(binding)} ${via?.name}`,
            ),
          })),
      }))
      .sort((a, b) => compareSubjects(a.subject, b.subject));
  });
  return { columns: [...columns].sort(), rows: rows.sort(rowOrder) };
}
