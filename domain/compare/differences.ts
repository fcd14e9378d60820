import { getOrAdd, groupBy, unique } from '../collections';
import { namedBy } from '../history/step';
import { type Access, type AccessChange, accessBeyond, type Candidate, candidatesOf } from '../rbac/access-diff';
import { compareSubjects } from '../rbac/authorizer';
import { type Grant, isSuperuser, takesEffect } from '../rbac/grants';
import { OPENSHIFT_KINDS } from '../rbac/kinds';
import { isBinding, type KubeObject, type Role } from '../rbac/objects';
import type { AccessRequest } from '../rbac/rules';
import { ANY_NAMESPACE, type Snapshot } from '../rbac/snapshot';
import { type Subject, subjectKey } from '../rbac/subjects';

import { exceeds, grantsIn, type Holding, HoldingsReader } from './holdings';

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
    // The namespace counts because a service account without one means the binding's own.
    return `${id} ${object.metadata.namespace} ${JSON.stringify(object.subjects)}`;
  }
}

/** Only those named by a binding that has no twin on the other side can differ. */
function candidatesBetween(left: Side, right: Side): Candidate[] {
  const signatures = new Signatures();
  const objectsIn = ({ snapshot }: Side, namespace?: string): KubeObject[] => [
    ...snapshot.scope(namespace).bindings(),
    ...(namespace ? [] : OPENSHIFT_KINDS.flatMap((kind) => snapshot.all(kind))),
  ];
  const signed = (side: Side, namespace?: string) =>
    new Map(objectsIn(side, namespace).map((object) => [signatures.of(side.snapshot, object), object]));
  const unmatched = ({ snapshot }: Side, own: Map<string, KubeObject>, twins: Map<string, KubeObject>) =>
    [...own].flatMap(([signature, object]) => (twins.has(signature) ? [] : candidatesOf(snapshot, object)));
  const pairs: (string | undefined)[][] =
    left.namespace === ANY_NAMESPACE
      ? unique([...left.snapshot.namespaces(), ...right.snapshot.namespaces()]).map((name) => [name, name])
      : [[left.namespace, right.namespace]];
  return [[], ...pairs].flatMap(([a, b]) => {
    const [onLeft, onRight] = [signed(left, a), signed(right, b)];
    return [...unmatched(left, onLeft, onRight), ...unmatched(right, onRight, onLeft)];
  });
}

/** For comparing within one namespace, where it is all one whether a rule comes from there or from the cluster. */
export const regardlessOfScope = (grants: readonly Grant[]): Grant[] =>
  grants.filter(takesEffect).map((grant) => ({ ...grant, binding: { ...grant.binding, namespace: undefined } }));

/** That a subject differs is quick to tell, and how is not, so `change` is worked out only for those shown. */
export interface Difference {
  subject: Subject;
  gains: boolean;
  loses: boolean;
  change(): AccessChange;
}

interface Holdings {
  /** What to list under this subject. */
  own: Holding[];
  all: Holding[];
  isSuperuser: boolean;
}

/**
 * What each subject holds on the right and not on the left (gained), and the reverse (lost). With `requests`, only
 * that permission counts. What a group such as system:authenticated holds is listed once, under the group.
 */
export function differences(left: Side, right: Side, requests?: readonly AccessRequest[]): Difference[] {
  const isEverywhere = left.namespace === ANY_NAMESPACE;
  const reader = new HoldingsReader(requests);

  function holdings({ snapshot }: Side, subject: Subject, namespace?: string): Holdings {
    const identity = snapshot.identityOf(subject);
    const all = reader.read(snapshot, identity, namespace);
    const isListedHere = (held: Holding) =>
      !isEverywhere || namespace === ANY_NAMESPACE || held.namespace === namespace;
    const own = all.filter((held) => isListedHere(held) && (!held.via || snapshot.membersOf(held.via.name)));
    return { own, all, isSuperuser: isSuperuser(identity) };
  }

  const heldIn = ({ all }: Holdings, place?: string) =>
    isEverywhere ? all.filter(({ namespace }) => !namespace || namespace === place) : all;

  const hasMore = (other: Holdings, { own }: Holdings) =>
    !other.isSuperuser && own.some(({ rules, namespace }) => exceeds(rules, heldIn(other, namespace)));

  function beyond(other: Holdings, side: Holdings): Access[] {
    if (!hasMore(other, side)) return [];
    const held = grantsIn(other.all);
    return accessBeyond(isEverywhere ? held : regardlessOfScope(held), grantsIn(side.own));
  }

  function differenceOf(candidates: Candidate[]): Difference {
    const { subject } = candidates[0] as Candidate;
    const named = unique(candidates.map(({ namespace }) => namespace));
    const places = !isEverywhere || named.includes(ANY_NAMESPACE) ? [ANY_NAMESPACE] : named;
    const sidesIn = (place?: string) =>
      [left, right].map((side) => holdings(side, subject, isEverywhere ? place : side.namespace)) as [
        Holdings,
        Holdings,
      ];
    let [gains, loses] = [false, false];
    for (const place of places) {
      if (gains && loses) break;
      const [onLeft, onRight] = sidesIn(place);
      gains ||= hasMore(onLeft, onRight);
      loses ||= hasMore(onRight, onLeft);
    }
    function change() {
      const pairs = places.map(sidesIn);
      return {
        subject,
        gained: pairs.flatMap(([onLeft, onRight]) => beyond(onLeft, onRight)),
        lost: pairs.flatMap(([onLeft, onRight]) => beyond(onRight, onLeft)),
      };
    }
    return { subject, gains, loses, change };
  }

  const bySubject = groupBy(candidatesBetween(left, right), ({ subject }) => subjectKey(subject));
  return Array.from(bySubject.values(), differenceOf)
    .filter(({ gains, loses }) => gains || loses)
    .sort((a, b) => compareSubjects(a.subject, b.subject));
}
