import { unique } from '@/domain/collections';
import { type ClusterRecord, clusterState, gapsOf } from '@/domain/history/cluster-record';
import type { Gap, Interval } from '@/domain/history/coverage';
import { reachOf, type Transition } from '@/domain/history/effect';
import { type Basis, isRebuiltAt, isRecordedAt, type Limit, limitsAt, limitsDuring } from '@/domain/history/evidence';
import { keptLimits } from '@/domain/history/kept-window';
import { type Revision, stateAfter } from '@/domain/history/revision';
import { endOfMillisecond, formatInstant, type Instant } from '@/domain/history/time';
import { badParameter } from '@/domain/problem';
import { BUILT_IN_RESOURCES } from '@/domain/rbac/built-in-resources';
import type { ApiResource } from '@/domain/rbac/discovery';
import { ACCESS_KINDS, type Kind } from '@/domain/rbac/kinds';
import { type Binding, isBinding, type ObjectRef, refKey } from '@/domain/rbac/objects';
import { outlineOf } from '@/domain/rbac/role-outline';
import type { AccessRequest } from '@/domain/rbac/rules';
import { namedNamespaces, type Sight, sees, seesEveryObject } from '@/domain/rbac/sight';
import { ANY_NAMESPACE, Snapshot } from '@/domain/rbac/snapshot';
import type { Identity } from '@/domain/rbac/subjects';
import { count } from '@/domain/wording';
import type { KubeClient } from '@/server/kube/client';
import { reviewAccess, type Verdict } from '@/server/kube/reviews';
import type { Present } from '@/server/store/present';
import type { Tail } from '@/server/store/tail';
import { AuditView } from './audit-view';
import { HistoryView } from './history-view';

/** The state of a cluster at one time, with all that an answer about it must disclose. */
export interface Moment {
  snapshot: Snapshot;
  at: Instant;
  isPast: boolean;
  /** False for a time before the record begins. The snapshot is then empty. */
  isRecorded: boolean;
  limits: Limit[];
}

/** A browser's clock, or an alert's, may run a little ahead of this one. */
const CLOCK_SKEW_MS = 60_000;

/** One cluster as one viewer may see it. Nothing leaves here that the Sight does not allow. */
export class ClusterView {
  readonly name: string;
  readonly history: HistoryView;
  readonly audit: AuditView;
  readonly now: Instant;
  readonly #present: Present;

  constructor(
    readonly record: ClusterRecord,
    readonly sight: Sight,
    private readonly tail: Tail,
    private readonly client: KubeClient | undefined,
  ) {
    this.name = record.name;
    this.now = tail.store.now();
    this.history = new HistoryView(tail.store, record.name, sight, record.kept);
    this.audit = new AuditView(tail.store, record, sight);
    this.#present = tail.presentOf(record.name);
  }

  get discovery(): readonly ApiResource[] {
    return this.record.discovery ?? BUILT_IN_RESOURCES;
  }

  /** The seq up to which the present reflects the store. */
  get seq(): number {
    return this.tail.position.seq;
  }

  /** A key for caches of anything derived from the past, replaced when older evidence arrives. */
  get pastVersion(): object {
    return this.#present.pastVersion;
  }

  /** The state now or at a time that a user asked for. `namespace` is one name, ANY_NAMESPACE, or absent. */
  async moment(asked: Instant | undefined, namespace?: string, kinds: readonly Kind[] = ACCESS_KINDS): Promise<Moment> {
    if (asked !== undefined && asked > this.now + CLOCK_SKEW_MS) {
      throw badParameter('at', `${formatInstant(asked)} is in the future. Check its date and time zone.`);
    }
    // The export of a window has no present, so without a time it answers for its end.
    const { kept } = this.record;
    const isNow = asked === undefined || asked >= this.now;
    const at = isNow ? kept?.until : endOfMillisecond(asked);
    const limits = limitsAt(this.record, this.sight, { kinds, namespace }, at, this.now);
    if (isNow) limits.unshift(...keptLimits(kept, {}));
    const namespaces = namespace === ANY_NAMESPACE ? undefined : namespace ? [namespace] : [];
    if (isRebuiltAt(this.record, at) && (at === undefined || isRecordedAt(this.record, at))) {
      limits.push(...(await this.audit.doubtsAt(at, kinds, namespaces)));
    }
    if (at === undefined)
      return { snapshot: this.present(namespaces), at: this.now, isPast: false, isRecorded: true, limits };
    if (!isRecordedAt(this.record, at))
      return { snapshot: Snapshot.empty, at, isPast: true, isRecorded: false, limits };
    const undecided = await this.history.countUndecided(at, kinds, namespaces);
    if (undecided > 0) {
      limits.push({
        note: `${count(undecided, 'change')}, known only within a window of time, may already have happened.`,
      });
    }
    return { snapshot: await this.snapshotAt(at, namespaces), at, isPast: true, isRecorded: true, limits };
  }

  /** The cluster scope and the given namespaces, or all of them. */
  present(namespaces?: readonly string[]): Snapshot {
    return this.#limit(this.#present.snapshot, namespaces, Infinity);
  }

  /** The stored state at an exact instant, with no word on how well that time is covered. */
  async snapshotAt(at: Instant, namespaces?: readonly string[]): Promise<Snapshot> {
    return this.#limit(await this.#storedAt(at, namespaces), namespaces, at);
  }

  /** The state in which a transition happened, with the role of a binding that it removed or has yet to add. */
  async snapshotAround({ ref, before, after }: Transition, at: Instant): Promise<Snapshot> {
    const stored = await this.#storedAt(at, reachOf(ref));
    const bindings = [before ?? [], after ?? []].flat().filter(isBinding);
    return this.#limit(stored, reachOf(ref), at, bindings);
  }

  async #storedAt(at: Instant, namespaces: readonly string[] | undefined): Promise<Snapshot> {
    const present = this.#present.snapshot;
    if (at >= this.#present.latestAt) return present;
    const earlier = await this.tail.past.statesBefore(this.name, at, namespaces);
    const edits = earlier.map(({ ref, revision }) => ({ ref, object: stateAfter(revision) }));
    return (namespaces ? present.within(namespaces) : present).with(edits);
  }

  /** The latest revision of every name, deleted ones included, now or at a time. */
  async heads(at?: Instant): Promise<Revision[]> {
    let { heads } = this.#present;
    if (at !== undefined) {
      heads = new Map(heads);
      for (const { ref, revision } of await this.tail.past.statesBefore(this.name, at)) {
        const kept = revision && this.#present.asKept(revision);
        if (kept) heads.set(refKey(ref), kept);
        else heads.delete(refKey(ref));
      }
    }
    return [...heads.values()].filter((head) => this.sees(head.ref, head.at));
  }

  isLatest(revision: Revision): boolean {
    return this.#present.heads.get(refKey(revision.ref))?.seq === revision.seq;
  }

  sees(ref: ObjectRef, at?: Instant): boolean {
    return sees(this.sight, ref, at);
  }

  limitsDuring(basis: Basis, window: Partial<Interval>): Limit[] {
    return limitsDuring(this.record, this.sight, basis, window, this.now);
  }

  gaps(kinds: readonly Kind[]): Gap[] {
    return gapsOf(this.record, kinds, this.now);
  }

  /** The API server's own verdict. Undefined where it cannot be reached, or would show what the viewer may not see. */
  async askApiServer(identity: Identity, request: AccessRequest): Promise<Verdict | undefined> {
    if (!this.client || !seesEveryObject(this.sight) || clusterState(this.record, this.now) !== 'live')
      return undefined;
    return reviewAccess(this.client, identity, request);
  }

  #limit(snapshot: Snapshot, namespaces: readonly string[] | undefined, at: Instant, others: Binding[] = []): Snapshot {
    if (seesEveryObject(this.sight)) return namespaces ? snapshot.within(namespaces) : snapshot;
    const { Role, RoleBinding, ServiceAccount } = this.sight.kinds;
    const visible = [Role, RoleBinding, ServiceAccount].includes('all')
      ? snapshot.namespaces()
      : namedNamespaces(this.sight);
    const limited = snapshot.within(namespaces ?? visible, (kind, namespace) =>
      sees(this.sight, { kind, namespace }, at),
    );
    if (this.sight.kinds.ClusterRole === 'all') return limited;
    // Most of a namespace's bindings are to ClusterRoles, which its admin may not read.
    const bound = [...limited.all('RoleBinding'), ...others].flatMap(({ metadata, roleRef }) =>
      roleRef.kind === 'ClusterRole' && this.sight.reviewable?.has(metadata.namespace ?? '') ? roleRef.name : [],
    );
    const roles = unique(bound).flatMap((name) => snapshot.get({ kind: 'ClusterRole', name }) ?? []);
    return limited.withObjects(roles.map((role) => outlineOf(role, this.discovery)));
  }
}
