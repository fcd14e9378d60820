import { getOrAdd, groupBy, unique } from '../collections';
import { namedBy } from '../history/step';
import {
  type Access,
  type AccessChange,
  accessBeyond,
  type Candidate,
  candidatesOf,
  RuleSubtraction,
} from '../rbac/access-diff';
import { compareSubjects } from '../rbac/authorizer';
import { type Grant, grantsOf, isSuperuser, takesEffect } from '../rbac/grants';
import { OPENSHIFT_KINDS } from '../rbac/kinds';
import { isBinding, type KubeObject, type PolicyRule, type Role } from '../rbac/objects';
import { type AccessRequest, isPathRequest, resourcePath, ruleAllows, ruleAllowsSomeName } from '../rbac/rules';
import { ANY_NAMESPACE, type Snapshot } from '../rbac/snapshot';
import { type Subject, subjectKey, subjectsOf } from '../rbac/subjects';

export interface Side {
  snapshot: Snapshot;
  /** One name, ANY_NAMESPACE for all of them, or none for the cluster scope alone. */
  namespace?: string;
}

/** Objects with equal signatures give the same subjects the same rules, whatever they and their roles are called. */
class Signatures {
  readonly #ids = new Map<string, number>();
  readonly #ofRole = new Map<Role | undefined, number>();

  of(snapshot: Snapshot, object: KubeObject): string {
    if (!isBinding(object)) return JSON.stringify([object.kind, object.metadata.name, namedBy(object)]);
    const role = snapshot.roleOf(object);
    const id = getOrAdd(this.#ofRole, role, () =>
      getOrAdd(this.#ids, JSON.stringify(role?.rules ?? []), () => this.#ids.size),
    );
    return JSON.stringify([id, subjectsOf(object)]);
  }
}

/** Only those named by a binding that has no twin on the other side can differ. */
function candidatesBetween(left: Side, right: Side): Candidate[] {
  const signatures = new Signatures();
  const objectsIn = ({ snapshot }: Side, namespace?: string): KubeObject[] => [
    ...snapshot.scope(namespace).bindings(),
    ...(namespace ? [] : OPENSHIFT_KINDS.flatMap((kind) => snapshot.all(kind))),
  ];
  const unmatched = (side: Side, namespace: string | undefined, other: Side, otherNamespace: string | undefined) => {
    const twins = new Set(objectsIn(other, otherNamespace).map((object) => signatures.of(other.snapshot, object)));
    return objectsIn(side, namespace)
      .filter((object) => !twins.has(signatures.of(side.snapshot, object)))
      .flatMap((object) => candidatesOf(side.snapshot, object));
  };
  const pairs: (string | undefined)[][] =
    left.namespace === ANY_NAMESPACE
      ? unique([...left.snapshot.namespaces(), ...right.snapshot.namespaces()]).map((name) => [name, name])
      : [[left.namespace, right.namespace]];
  return [[], ...pairs].flatMap(([a, b]) => [...unmatched(left, a, right, b), ...unmatched(right, b, left, a)]);
}

/** The part of a rule that bears on a permission. */
function narrow(rule: PolicyRule, requests: readonly AccessRequest[]): PolicyRule[] {
  const allowed = requests.filter((it) => (isPathRequest(it) || it.name ? ruleAllows : ruleAllowsSomeName)(rule, it));
  const [first] = allowed;
  if (!first) return [];
  const verbs = allowed.map(({ verb }) => verb);
  if (isPathRequest(first)) return [{ nonResourceURLs: [first.path], verbs }];
  const resourceNames = first.name ? [first.name] : rule.resourceNames;
  return [{ apiGroups: [first.group], resources: [resourcePath(first)], resourceNames, verbs }];
}

/** For comparing within one namespace, where it is all one whether a rule comes from there or from the cluster. */
export const regardlessOfScope = (grants: readonly Grant[]): Grant[] =>
  grants.filter(takesEffect).map((grant) => ({ ...grant, binding: { ...grant.binding, namespace: undefined } }));

/**
 * What each subject holds on the right and not on the left (gained), and the reverse (lost). With `requests`, only
 * that permission counts. What a group such as system:authenticated holds is listed once, under the group.
 */
export function differences(left: Side, right: Side, requests?: readonly AccessRequest[]): AccessChange[] {
  const subtraction = new RuleSubtraction();
  const narrowed = new Map<PolicyRule, PolicyRule[]>();
  const isEverywhere = left.namespace === ANY_NAMESPACE;

  function holdings({ snapshot }: Side, subject: Subject, namespace?: string) {
    const identity = snapshot.identityOf(subject);
    const { grants } = grantsOf(snapshot, identity, namespace);
    const all = requests
      ? grants.flatMap((grant) =>
          getOrAdd(narrowed, grant.rule, () => narrow(grant.rule, requests)).map((rule) => ({ ...grant, rule })),
        )
      : grants;
    const isListedHere = ({ binding }: Grant) =>
      !isEverywhere || namespace === ANY_NAMESPACE || binding.namespace === namespace;
    const own = all.filter((grant) => (!grant.via || snapshot.membersOf(grant.via.name)) && isListedHere(grant));
    return { own, all: isEverywhere ? all : regardlessOfScope(all), isSuperuser: isSuperuser(identity) };
  }
  type Holdings = ReturnType<typeof holdings>;
  const beyond = (other: Holdings, side: Holdings): Access[] =>
    other.isSuperuser || side.own.length === 0 ? [] : accessBeyond(other.all, side.own, subtraction);

  const bySubject = groupBy(candidatesBetween(left, right), ({ subject }) => subjectKey(subject));
  const changes = Array.from(bySubject.values(), (candidates) => {
    const { subject } = candidates[0] as Candidate;
    const named = unique(candidates.map(({ namespace }) => namespace));
    const places = named.includes(ANY_NAMESPACE) ? [ANY_NAMESPACE] : named;
    const pairs = (isEverywhere ? places.map((place) => [place, place]) : [[left.namespace, right.namespace]]).map(
      ([a, b]) => [holdings(left, subject, a), holdings(right, subject, b)] as const,
    );
    return {
      subject,
      gained: pairs.flatMap(([onLeft, onRight]) => beyond(onLeft, onRight)),
      lost: pairs.flatMap(([onLeft, onRight]) => beyond(onRight, onLeft)),
    };
  });
  return changes
    .filter(({ gained, lost }) => gained.length + lost.length > 0)
    .sort((a, b) => compareSubjects(a.subject, b.subject));
}
