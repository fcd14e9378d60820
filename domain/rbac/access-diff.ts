import { LRUCache } from 'lru-cache';
import { getOrAdd, groupBy, unique, uniqueBy } from '../collections';
import { compareSubjects } from './authorizer';
import { uncoveredRules } from './coverage';
import { type Grant, grantsOf, takesEffect } from './grants';
import { isBinding, isRole, type KubeObject, type ObjectRef, type PolicyRule, refKey, refOf } from './objects';
import { ANY_NAMESPACE, type Snapshot } from './snapshot';
import { type Subject, subjectKey, subjectOfUser, subjectsOf } from './subjects';

/** Rules gained or lost through one binding. */
export interface Access {
  /** Absent: cluster-wide. */
  namespace?: string;
  rules: PolicyRule[];
  binding: ObjectRef;
  role: ObjectRef;
  via?: Subject;
}

export interface AccessChange {
  subject: Subject;
  gained: Access[];
  lost: Access[];
}

const ruleIds = new WeakMap<PolicyRule, number>();
let rulesSeen = 0;
const idsOf = (rules: readonly PolicyRule[]) => rules.map((rule) => getOrAdd(ruleIds, rule, () => rulesSeen++));

const BYTES_PER_RULE = 300;

// Thousands of subjects and changes involve the same few roles, and subtracting `edit` takes milliseconds.
const subtractions = new LRUCache<string, PolicyRule[]>({
  maxSize: 10_000_000,
  sizeCalculation: (rules, key) => key.length + BYTES_PER_RULE * (rules.length + 1),
});

const rulesBeyond = (held: readonly PolicyRule[], wanted: readonly PolicyRule[]) =>
  getOrAdd(subtractions, `${idsOf(held)}|${idsOf(wanted)}`, () => uncoveredRules(held, wanted));

/** What `grants` give that `others` do not, binding by binding. A cluster-wide rule also holds in each namespace. */
export function accessBeyond(others: readonly Grant[], grants: readonly Grant[]) {
  const othersByNamespace = groupBy(others.filter(takesEffect), ({ binding }) => binding.namespace);
  const ruleSets = new Map<string | undefined, Set<PolicyRule>>();
  const rulesIn = (namespace?: string) =>
    getOrAdd(ruleSets, namespace, () => new Set((othersByNamespace.get(namespace) ?? []).map(({ rule }) => rule)));
  // Both sides mostly share the very same rules, and dropping those first keeps the work linear.
  const differing = grants.filter(
    (grant) => takesEffect(grant) && !rulesIn().has(grant.rule) && !rulesIn(grant.binding.namespace).has(grant.rule),
  );
  return [...groupBy(differing, ({ binding }) => refKey(binding)).values()].flatMap((ofBinding): Access[] => {
    const { binding, role, via } = ofBinding[0] as Grant;
    const held = [...rulesIn(), ...(binding.namespace ? rulesIn(binding.namespace) : [])];
    const rules = rulesBeyond(held, unique(ofBinding.map(({ rule }) => rule)));
    return rules.length > 0 ? [{ namespace: binding.namespace, rules, binding, role, via }] : [];
  });
}

/** A subject whose access may differ, and the namespace to look in: one name, ANY_NAMESPACE, or none. */
export interface Candidate {
  subject: Subject;
  namespace?: string;
}

/** Whom an object can affect. Members of a bound OpenShift group count as well as the group. */
export function candidatesOf(snapshot: Snapshot, object: KubeObject): Candidate[] {
  if (isRole(object)) return snapshot.bindingsTo(refOf(object)).flatMap((binding) => candidatesOf(snapshot, binding));
  if (object.kind === 'Group') {
    return (object.users ?? []).map((user) => ({ subject: subjectOfUser(user), namespace: ANY_NAMESPACE }));
  }
  if (!isBinding(object) && object.kind !== 'SecurityContextConstraints') return [];
  return subjectsOf(object)
    .flatMap((subject) => [subject, ...((subject.kind === 'Group' && snapshot.membersOf(subject.name)) || [])])
    .map((subject) => ({ subject, namespace: object.metadata.namespace }));
}

/** Effective access, not text: what a subject still holds by another path is neither gained nor lost. */
export function diffAccess(before: Snapshot, after: Snapshot, candidates: readonly Candidate[]): AccessChange[] {
  const changes = [...groupBy(candidates, ({ subject }) => subjectKey(subject)).values()].map((places) => {
    const { subject } = places[0] as Candidate;
    const namespaces = unique(places.map(({ namespace }) => namespace));
    const pairs = namespaces.map((namespace) => ({
      held: grantsOf(before, before.identityOf(subject), namespace).grants,
      holds: grantsOf(after, after.identityOf(subject), namespace).grants,
    }));
    const once = (access: Access[]) => uniqueBy(access, ({ binding }) => refKey(binding));
    return {
      subject,
      gained: once(pairs.flatMap(({ held, holds }) => accessBeyond(held, holds))),
      lost: once(pairs.flatMap(({ held, holds }) => accessBeyond(holds, held))),
    };
  });
  return changes
    .filter(({ gained, lost }) => gained.length + lost.length > 0)
    .sort((a, b) => compareSubjects(a.subject, b.subject));
}
