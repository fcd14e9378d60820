import { getOrAdd, unique } from '../collections';
import { compareText } from '../wording';
import { type Grant, grantsOf, isSuperuser, sccGrant, type UnresolvedBinding, unresolved } from './grants';
import type { PolicyRule, Role } from './objects';
import { type AccessRequest, isPathRequest, listsName, namespaceOf, ruleAllows, ruleAllowsSomeName } from './rules';
import type { Scope } from './scope';
import type { Snapshot } from './snapshot';
import {
  groupSubject,
  type Identity,
  type KeyedSubject,
  keyed,
  keyedSubjectsOf,
  MASTERS,
  type Subject,
  subjectKey,
} from './subjects';

/** What a subject holds of a request. With `onlyNames`, the nameless request itself is refused. */
interface Holding {
  grants: Grant[];
  onlyNames?: string[];
}

export interface Holder extends Holding {
  subject: Subject;
}

export interface Decision extends Holding {
  allowed: boolean;
  unresolved: UnresolvedBinding[];
}

/** A deletecollection never carries a name, so a rule with names cannot serve it. */
const mayStillBeNamed = (request: AccessRequest) =>
  !isPathRequest(request) && !request.name && request.verb !== 'deletecollection';

/** A request for a Namespace is authorized inside that namespace, so a RoleBinding elsewhere cannot grant it. */
function reaches(request: AccessRequest, bindingNamespace: string | undefined, rule: PolicyRule): boolean {
  if (!bindingNamespace || isPathRequest(request)) return true;
  if (request.group !== '' || request.resource !== 'namespaces' || request.namespace !== '*') return true;
  return ruleAllows(rule, { ...request, name: bindingNamespace });
}

const bearsOn = (rule: PolicyRule, request: AccessRequest) =>
  mayStillBeNamed(request) ? ruleAllowsSomeName(rule, request) : ruleAllows(rule, request);

/** `grants` bear on the request, so only their names can fall short of it. */
function onlyNamesOf(grants: readonly Grant[], request: AccessRequest): string[] | undefined {
  if (isPathRequest(request) || grants.length === 0) return undefined;
  if (grants.some(({ rule }) => listsName(rule, request.name))) return undefined;
  return unique(grants.flatMap(({ rule }) => rule.resourceNames ?? [])).sort();
}

/** RBAC's verdict. `request.namespace` may be ANY_NAMESPACE, to ask whether it is allowed in at least one. */
export function authorize(snapshot: Snapshot, identity: Identity, request: AccessRequest): Decision {
  const held = grantsOf(snapshot, identity, namespaceOf(request));
  const grants = held.grants.filter(
    ({ rule, binding }) => bearsOn(rule, request) && reaches(request, binding.namespace, rule),
  );
  if (isSuperuser(identity)) return { allowed: true, grants, unresolved: held.unresolved };
  const onlyNames = onlyNamesOf(grants, request);
  return { allowed: grants.length > 0 && !onlyNames, grants, onlyNames, unresolved: held.unresolved };
}

const KIND_ORDER = { Group: 0, User: 1, ServiceAccount: 2 };

export const compareSubjects = (a: Subject, b: Subject) =>
  KIND_ORDER[a.kind] - KIND_ORDER[b.kind] ||
  compareText(a.namespace ?? '', b.namespace ?? '') ||
  compareText(a.name, b.name);

/** Everyone whom a binding allows the request, with the members of OpenShift groups, in a stable order. */
export function whoCan(snapshot: Snapshot, request: AccessRequest) {
  const found = new Map<string, Holder>();
  const holderOf = ({ subject, key }: KeyedSubject) => {
    let holder = found.get(key);
    if (!holder) {
      holder = { subject, grants: [] };
      found.set(key, holder);
    }
    return holder;
  };
  const dangling: UnresolvedBinding[] = [];
  const bears = (rule: PolicyRule) => bearsOn(rule, request);
  // Thousands of bindings share a few ClusterRoles, so each role is matched once.
  const matcher = (scope: Scope, kind: Role['kind']) => {
    const matched = new Map<string, PolicyRule[] | null>();
    return (name: string) =>
      getOrAdd(matched, name, () => {
        const role = scope.get(kind, name);
        return role ? (role.rules ?? []).filter(bears) : null;
      });
  };
  const rulesOfClusterRole = matcher(snapshot.scope(), 'ClusterRole');

  for (const scope of snapshot.scopesFor(namespaceOf(request))) {
    const rulesOfRole = matcher(scope, 'Role');
    for (const { binding, ref, role, named } of scope.links()) {
      const rules = role.kind === 'Role' ? rulesOfRole(role.name) : rulesOfClusterRole(role.name);
      if (!rules) {
        if (binding.subjects?.length) dangling.push(unresolved(binding));
        continue;
      }
      for (const rule of rules) {
        if (!reaches(request, ref.namespace, rule)) continue;
        const grant = { binding: ref, role, rule };
        for (const each of named) holderOf(each).grants.push(grant);
      }
    }
  }
  for (const scc of snapshot.all('SecurityContextConstraints')) {
    const grant = sccGrant(scc);
    if (bears(grant.rule)) for (const named of keyedSubjectsOf(scc)) holderOf(named).grants.push(grant);
  }
  const superusers = [groupSubject(MASTERS), ...(snapshot.membersOf(MASTERS) ?? [])].map((each) =>
    holderOf(keyed(each)),
  );
  for (const { metadata } of snapshot.all('Group')) {
    const group = found.get(subjectKey(groupSubject(metadata.name)));
    if (!group) continue;
    const inherited = group.grants.map((grant) => ({ ...grant, via: group.subject }));
    for (const member of snapshot.membersOf(metadata.name) ?? []) holderOf(keyed(member)).grants.push(...inherited);
  }

  const holders = [...found.values()];
  for (const holder of holders) {
    const onlyNames = superusers.includes(holder) ? undefined : onlyNamesOf(holder.grants, request);
    if (onlyNames) holder.onlyNames = onlyNames;
  }
  return { holders: holders.sort((a, b) => compareSubjects(a.subject, b.subject)), unresolved: dangling };
}
