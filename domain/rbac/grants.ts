import { KINDS } from './kinds';
import {
  type Binding,
  type ObjectRef,
  type PolicyRule,
  refOf,
  roleRefOf,
  type SecurityContextConstraints,
} from './objects';
import type { Snapshot } from './snapshot';
import { type Identity, MASTERS, type Subject, subjectKey, subjectsOf, subjectsOfIdentity } from './subjects';

/** One link of evidence: a rule, with where it came from. It holds in the binding's namespace, or everywhere. */
export interface Grant {
  binding: ObjectRef;
  role: ObjectRef;
  rule: PolicyRule;
  /** The group that the binding names, when the subject holds the grant as its member. */
  via?: Subject;
}

/** A binding whose role is absent. It grants nothing, unless the role is merely hidden or not recorded. */
export interface UnresolvedBinding {
  binding: ObjectRef;
  role: ObjectRef;
  subjects: Subject[];
}

export const EVERYTHING: readonly PolicyRule[] = [
  { apiGroups: ['*'], resources: ['*'], verbs: ['*'] },
  { nonResourceURLs: ['*'], verbs: ['*'] },
];

/** The API server allows this group everything before it reads a binding. */
export const isSuperuser = (identity: Identity) => identity.groups.includes(MASTERS);

export const unresolved = (binding: Binding): UnresolvedBinding => ({
  binding: refOf(binding),
  role: roleRefOf(binding),
  subjects: subjectsOf(binding),
});

export const grantOf = (binding: Binding, rule: PolicyRule): Grant => ({
  binding: refOf(binding),
  role: roleRefOf(binding),
  rule,
});

/** An SCC's own users and groups may use it without RBAC, so it stands as both binding and role. */
export function sccGrant(scc: SecurityContextConstraints): Grant {
  const { group, resource } = KINDS.SecurityContextConstraints;
  const rule = { apiGroups: [group], resources: [resource], resourceNames: [scc.metadata.name], verbs: ['use'] };
  return { binding: refOf(scc), role: refOf(scc), rule };
}

/** Every rule bound to an identity for requests in `namespace`: one name, ANY_NAMESPACE, or none. */
export function grantsOf(snapshot: Snapshot, identity: Identity, namespace?: string) {
  const grants: Grant[] = [];
  const dangling = new Set<Binding>();
  const scopes = snapshot.scopesFor(namespace);
  const subjects = subjectsOfIdentity(identity);
  for (const subject of subjects) {
    const key = subjectKey(subject);
    const add = (grant: Grant) => grants.push(subject === subjects[0] ? grant : { ...grant, via: subject });
    for (const binding of scopes.flatMap((scope) => scope.bindingsNaming(key))) {
      const role = snapshot.roleOf(binding);
      if (!role) dangling.add(binding);
      for (const rule of role?.rules ?? []) add(grantOf(binding, rule));
    }
    for (const scc of snapshot.all('SecurityContextConstraints')) {
      if (subjectsOf(scc).some((named) => subjectKey(named) === key)) add(sccGrant(scc));
    }
  }
  return { grants, unresolved: [...dangling].map(unresolved) };
}

/** A RoleBinding never grants a URL, whatever its ClusterRole lists. */
export const takesEffect = ({ binding, rule }: Grant) => !(binding.namespace && rule.nonResourceURLs?.length);

export const grantKey = (grant: Grant) => JSON.stringify([grant.binding, grant.via, grant.rule]);
