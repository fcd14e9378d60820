import { LRUCache } from 'lru-cache';
import { getOrAdd } from '../collections';
import { bearsOn, compareSubjects, type Holding, onlyNamesOf, reaches } from './authorizer';
import { sccGrant, type UnresolvedBinding, unresolved } from './grants';
import type { PolicyRule, Role } from './objects';
import { type AccessRequest, namespaceOf } from './rules';
import type { Scope } from './scope';
import type { Snapshot } from './snapshot';
import { groupSubject, type KeyedSubject, keyed, keyedSubjectsOf, MASTERS, type Subject, subjectKey } from './subjects';

export interface Holder extends Holding {
  subject: Subject;
}

/** The holders of one request, gathered scope by scope. */
class Holders {
  readonly bySubject = new Map<string, Holder>();
  readonly dangling: UnresolvedBinding[] = [];
  readonly #rulesOfClusterRole: (name: string) => PolicyRule[] | null;

  constructor(
    cluster: Scope,
    private readonly request: AccessRequest,
  ) {
    this.#rulesOfClusterRole = this.#matcher(cluster, 'ClusterRole');
  }

  /** Thousands of bindings share a few roles, so each is matched once. Null stands for a role that is absent. */
  #matcher(scope: Scope, kind: Role['kind']) {
    const matched = new Map<string, PolicyRule[] | null>();
    return (name: string) =>
      getOrAdd(matched, name, () => {
        const role = scope.get(kind, name);
        return role ? (role.rules ?? []).filter((rule) => bearsOn(rule, this.request)) : null;
      });
  }

  of({ subject, key }: KeyedSubject): Holder {
    let holder = this.bySubject.get(key);
    if (!holder) {
      holder = { subject, grants: [] };
      this.bySubject.set(key, holder);
    }
    return holder;
  }

  add(scope: Scope): void {
    const rulesOfRole = this.#matcher(scope, 'Role');
    for (const { binding, ref, role, named } of scope.links()) {
      const rules = role.kind === 'Role' ? rulesOfRole(role.name) : this.#rulesOfClusterRole(role.name);
      if (!rules) {
        if (binding.subjects?.length) this.dangling.push(unresolved(binding));
        continue;
      }
      for (const rule of rules) {
        if (!reaches(this.request, ref.namespace, rule)) continue;
        const grant = { binding: ref, role, rule };
        for (const each of named) this.of(each).grants.push(grant);
      }
    }
  }
}

const REMEMBERED_REQUESTS = 20;
const clusterWide = new WeakMap<
  Scope,
  LRUCache<string, { sorted: [string, Holder][]; dangling: UnresolvedBinding[] }>
>();

/** ClusterRoleBindings are most of the work for one namespace, and give the same in every namespace. */
function clusterWideHolders(cluster: Scope, request: AccessRequest): Holders {
  const byRequest = getOrAdd(clusterWide, cluster, () => new LRUCache({ max: REMEMBERED_REQUESTS }));
  const { sorted, dangling } = getOrAdd(byRequest, JSON.stringify({ ...request, namespace: undefined }), () => {
    const found = new Holders(cluster, request);
    found.add(cluster);
    const sorted = [...found.bySubject].sort(([, a], [, b]) => compareSubjects(a.subject, b.subject));
    return { sorted, dangling: found.dangling };
  });
  const holders = new Holders(cluster, request);
  for (const [key, { subject, grants }] of sorted) holders.bySubject.set(key, { subject, grants: [...grants] });
  for (const binding of dangling) holders.dangling.push(binding);
  return holders;
}

/** Everyone whom a binding allows the request, with the members of OpenShift groups, in a stable order. */
export function whoCan(snapshot: Snapshot, request: AccessRequest) {
  const found = clusterWideHolders(snapshot.scope(), request);
  for (const scope of snapshot.scopesFor(namespaceOf(request)).slice(1)) found.add(scope);
  for (const scc of snapshot.all('SecurityContextConstraints')) {
    const grant = sccGrant(scc);
    if (bearsOn(grant.rule, request)) for (const named of keyedSubjectsOf(scc)) found.of(named).grants.push(grant);
  }
  const superusers = [groupSubject(MASTERS), ...(snapshot.membersOf(MASTERS) ?? [])].map((each) =>
    found.of(keyed(each)),
  );
  for (const { metadata } of snapshot.all('Group')) {
    const group = found.bySubject.get(subjectKey(groupSubject(metadata.name)));
    if (!group) continue;
    const inherited = group.grants.map((grant) => ({ ...grant, via: group.subject }));
    for (const member of snapshot.membersOf(metadata.name) ?? []) found.of(keyed(member)).grants.push(...inherited);
  }

  const holders = [...found.bySubject.values()];
  for (const holder of holders) {
    const onlyNames = superusers.includes(holder) ? undefined : onlyNamesOf(holder.grants, request);
    if (onlyNames) holder.onlyNames = onlyNames;
  }
  return { holders: holders.sort((a, b) => compareSubjects(a.subject, b.subject)), unresolved: found.dangling };
}
