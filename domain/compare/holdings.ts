import { getOrAdd } from '../collections';
import { atomsOf, ruleCovers } from '../rbac/coverage';
import { type Grant, grantOf, sccGrant } from '../rbac/grants';
import type { PolicyRule, Role } from '../rbac/objects';
import { type AccessRequest, isPathRequest, resourcePath, ruleAllows, ruleAllowsSomeName } from '../rbac/rules';
import type { Snapshot } from '../rbac/snapshot';
import { type Identity, type Subject, subjectKey, subjectsOf, subjectsOfIdentity } from '../rbac/subjects';

/** The rules that one binding brings. A large comparison cannot afford a Grant for each of them. */
export interface Holding {
  /** Absent: cluster-wide. */
  namespace?: string;
  rules: readonly PolicyRule[];
  via?: Subject;
  grantOf(rule: PolicyRule): Grant;
}

export const grantsIn = (holdings: readonly Holding[]): Grant[] =>
  holdings.flatMap(({ rules, via, grantOf }) => rules.map((rule) => ({ ...grantOf(rule), via })));

/** The part of a rule that bears on a permission. */
function narrow(rule: PolicyRule, requests: readonly AccessRequest[]): PolicyRule | undefined {
  const allowed = requests.filter((it) => (isPathRequest(it) || it.name ? ruleAllows : ruleAllowsSomeName)(rule, it));
  const [first] = allowed;
  if (!first) return undefined;
  const verbs = allowed.map(({ verb }) => verb);
  if (isPathRequest(first)) return { nonResourceURLs: [first.path], verbs };
  const resourceNames = first.name ? [first.name] : rule.resourceNames;
  return { apiGroups: [first.group], resources: [resourcePath(first)], resourceNames, verbs };
}

/** Reads what subjects hold, or of one permission only. Equal rules become one object, and so cancel at a glance. */
export class HoldingsReader {
  readonly #byContent = new Map<string, PolicyRule>();
  readonly #clusterWide = new Map<Role | undefined, PolicyRule[]>();
  readonly #inNamespace = new Map<Role | undefined, PolicyRule[]>();

  constructor(private readonly requests?: readonly AccessRequest[]) {}

  #counted(rules: readonly PolicyRule[]): PolicyRule[] {
    const { requests } = this;
    const parts = requests ? rules.flatMap((rule) => narrow(rule, requests) ?? []) : rules;
    return parts.map((part) => getOrAdd(this.#byContent, JSON.stringify(part), () => part));
  }

  #rulesOf(role: Role | undefined, namespace?: string): PolicyRule[] {
    const all = getOrAdd(this.#clusterWide, role, () => this.#counted(role?.rules ?? []));
    // A RoleBinding never grants a URL.
    return namespace
      ? getOrAdd(this.#inNamespace, role, () => all.filter((rule) => !rule.nonResourceURLs?.length))
      : all;
  }

  read(snapshot: Snapshot, identity: Identity, namespace?: string): Holding[] {
    const holdings: Holding[] = [];
    const scopes = snapshot.scopesFor(namespace);
    const constraints = snapshot.all('SecurityContextConstraints');
    for (const [index, subject] of subjectsOfIdentity(identity).entries()) {
      const [key, via] = [subjectKey(subject), index > 0 ? subject : undefined];
      for (const scope of scopes) {
        for (const binding of scope.bindingsNaming(key)) {
          const { namespace } = binding.metadata;
          const rules = this.#rulesOf(snapshot.roleOf(binding), namespace);
          holdings.push({ namespace, rules, via, grantOf: (rule) => grantOf(binding, rule) });
        }
      }
      for (const scc of constraints) {
        if (!subjectsOf(scc).some((named) => subjectKey(named) === key)) continue;
        const grant = sccGrant(scc);
        holdings.push({ rules: this.#counted([grant.rule]), via, grantOf: (rule) => ({ ...grant, rule }) });
      }
    }
    return holdings;
  }
}

/** Whether `wanted` has anything that `held` lacks. It stops at the first such thing. */
export function exceeds(wanted: readonly PolicyRule[], held: readonly Holding[]): boolean {
  return wanted.some((rule) => {
    if (held.some(({ rules }) => rules.includes(rule))) return false;
    for (const atom of atomsOf(rule)) {
      if (!held.some(({ rules }) => rules.some((candidate) => ruleCovers(candidate, atom)))) return true;
    }
    return false;
  });
}
