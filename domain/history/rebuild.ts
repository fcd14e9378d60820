import { groupBy } from '../collections';
import type { KubeObject } from '../rbac/objects';
import { type AuditWrite, succeeded } from './audit-records';
import { contains, type Interval, overlaps } from './coverage';
import { lastKnownWrite, managerWrites } from './managed-fields';
import { type NewRevision, stateAfter } from './revision';
import type { Instant } from './time';
import { effectsOf, isDelete } from './write-effects';
import { during } from './write-fit';

export interface RebuildContext {
  /** When the kind was watched. The watch has every revision of those times already. */
  watched: readonly Interval[];
  /** The times of the dumps that would hold the object if it had existed, and do not. */
  absentAt(object: KubeObject): readonly Instant[];
}

/** The least step that two stored times can differ by. */
const MOMENT = 0.001;

const stateKey = ({ metadata }: KubeObject) => `${metadata.uid}/${metadata.resourceVersion}`;
const deletionKey = (uid?: string) => `${uid} deleted`;

/** Revisions with one key are one event, known from several sources. A manifest has no UID, and is only itself. */
const keyOf = ({ type, object, at }: NewRevision) =>
  !object.metadata.uid ? `${at} ${type}` : type === 'deleted' ? deletionKey(object.metadata.uid) : stateKey(object);

/** As opposed to a state that a no-op or a deletion happened to show. */
const isLoggedChange = ({ source, baseline, notBefore }: NewRevision) =>
  source === 'audit' && !baseline && notBefore === undefined;

/** resourceVersions of one kind are ordered by length, then by digits. */
function isOlder(a: KubeObject, b: KubeObject): boolean {
  const [x = '', y = ''] = [a.metadata.resourceVersion, b.metadata.resourceVersion];
  return /^\d+$/.test(x) && /^\d+$/.test(y) && (x.length === y.length ? x < y : x.length < y.length);
}

const isStampedBy = (object: KubeObject, write: AuditWrite) =>
  managerWrites(object).some(
    ({ manager, at }) => manager === write.manager && overlaps(during(write), { since: at, until: at + 999.999 }),
  );

/** A state that was there by the time of a write, and arose at some time after the revision before it. */
function foundState(object: KubeObject, write: AuditWrite, before?: NewRevision): NewRevision {
  const stamp = lastKnownWrite(object) ?? write.receivedAt;
  const latest = isDelete(write) ? write.at - MOMENT : write.at;
  if (!before)
    return { type: 'created', object, source: 'audit', at: Math.min(stamp, latest - MOMENT), baseline: true };
  const type = stateAfter(before)?.metadata.uid === object.metadata.uid ? 'updated' : 'created';
  const window =
    stamp > before.at ? { notBefore: stamp, at: Math.min(stamp + 999, latest) } : { notBefore: before.at, at: latest };
  return { type, object, source: 'audit', ...window };
}

const SOURCE_RANK = { watched: 0, imported: 2, listed: 2, audit: 3 };
const rankOf = (revision: NewRevision) => (isLoggedChange(revision) ? 1 : SOURCE_RANK[revision.source]);

const isSame = (a: NewRevision, b: NewRevision) =>
  (['type', 'source', 'at', 'notBefore'] as const).every((field) => a[field] === b[field]) &&
  Boolean(a.baseline) === Boolean(b.baseline) &&
  stateKey(a.object) === stateKey(b.object) &&
  Boolean(a.object.metadata.managedFields) === Boolean(b.object.metadata.managedFields);

const byTime = (a: NewRevision, b: NewRevision) => a.at - b.at;

/** Lays the log's bodies over the best that is known of each event. */
function applyWrites(
  best: Map<string, NewRevision>,
  stored: readonly NewRevision[],
  writes: readonly AuditWrite[],
  watched: readonly Interval[],
) {
  const effects = effectsOf(writes);
  // OpenShift logs bodies without managedFields, which a dump of the same version has.
  const fuller = new Map(stored.filter(({ object }) => object.metadata.managedFields).map((r) => [keyOf(r), r.object]));
  const usable = writes.filter(
    (write) => succeeded(write) && write.hasBodies && write.uid && !watched.some((span) => contains(span, write.at)),
  );
  // A found state is placed by what came before it, of which more may be known now. Before the first, nothing is.
  for (const key of usable.flatMap(({ object }) => (object ? stateKey(object) : []))) {
    const known = best.get(key);
    if (known?.source === 'audit' && !isLoggedChange(known) && (known.baseline || known !== stored[0]))
      best.delete(key);
  }
  const others = [...best.values()].sort(byTime);
  const seen = new Set<string>();
  let passed = 0;
  let latest: NewRevision | undefined;

  for (const write of usable) {
    for (let next = others[passed]; next && next.at < write.at; next = others[++passed]) {
      if (next.at >= (latest?.at ?? -Infinity) && best.get(keyOf(next)) === next) latest = next;
    }
    const effect = effects.get(write);
    const keep = (revision: NewRevision) => {
      const known = best.get(keyOf(revision));
      const kept = known && rankOf(known) < rankOf(revision) ? known : revision;
      best.set(keyOf(revision), kept);
      if (kept.at <= write.at) latest = kept;
    };

    const object = write.object && (fuller.get(stateKey(write.object)) ?? write.object);
    const isKnown = stateAfter(latest)?.metadata.uid === write.uid;
    if (
      object &&
      !seen.has(stateKey(object)) &&
      (effect !== 'deleted' || !isKnown || write.verb === 'deletecollection')
    ) {
      seen.add(stateKey(object));
      const { at, manager } = write;
      if (effect === 'created' || effect === 'updated') keep({ type: effect, object, source: 'audit', at, manager });
      else if (effect === 'unknown' && !isDelete(write) && isStampedBy(object, write)) {
        keep({ type: 'updated', object, source: 'audit', at, manager });
      } else keep(foundState(object, write, latest));
    }
    const last = latest?.object.metadata.uid === write.uid ? latest?.object : undefined;
    // Of an object that no source shows, the log has only the name: that stays a write, and makes no revision.
    if (effect === 'deleted' && last) keep({ type: 'deleted', object: last, source: 'audit', at: write.at });
  }
}

/** A found state is dated by managedFields: to the second, and not at all by a write that only removes something. */
function orderFoundStates(best: Map<string, NewRevision>) {
  const logged = [...best.values()].filter(isLoggedChange).sort(byTime);
  for (const [key, found] of best) {
    if (found.source === 'watched' || found.source === 'audit' || found.type === 'deleted') continue;
    const ends = ({ type, object }: NewRevision) =>
      type === 'deleted' && object.metadata.uid === found.object.metadata.uid;
    const before = logged.findLast((revision) => isOlder(revision.object, found.object) && !ends(revision));
    if (before && before.at >= found.at) best.set(key, { ...found, at: before.at + MOMENT });
  }
}

/** An object that only the log shows, and that a later list or dump lacks, was deleted where the log does not tell. */
function closeVanished(best: Map<string, NewRevision>, stored: readonly NewRevision[], context: RebuildContext) {
  const recorded = new Set(stored.map(({ object }) => object.metadata.uid));
  const revisions = [...best.values()].sort(byTime);
  const lastOfUid = new Map(revisions.map((revision) => [revision.object.metadata.uid, revision]));
  for (const [index, last] of revisions.entries()) {
    const { object } = last;
    if (last.source !== 'audit' || last.type === 'deleted' || lastOfUid.get(object.metadata.uid) !== last) continue;
    // The recorder compares each list with what is stored, so it has seen to every object that was stored.
    const lists = recorded.has(object.metadata.uid) ? [] : context.watched.map(({ since }) => since);
    const at = Math.min(...[...lists, ...context.absentAt(object)].filter((time) => time > last.at));
    if (at < (revisions[index + 1]?.at ?? Infinity)) {
      best.set(deletionKey(object.metadata.uid), { type: 'deleted', object, source: 'audit', at, notBefore: last.at });
    }
  }
}

/**
 * What to change in one name's revisions so that they include what the log's bodies show. Each event stays one
 * revision, from its best source: the watch, then the log, then a list or dump. Doing it again changes nothing.
 */
export function rebuild<R extends NewRevision>(
  stored: readonly R[],
  writes: readonly AuditWrite[],
  context: RebuildContext,
) {
  const loggedUids = new Set(
    writes.filter((write) => succeeded(write) && write.hasBodies && write.uid).map(({ uid }) => uid),
  );
  const best = new Map<string, NewRevision>();
  const kept = new Set<NewRevision>();
  for (const [key, alike] of groupBy(stored, keyOf)) {
    const first = alike.reduce((a, b) => (rankOf(b) < rankOf(a) ? b : a));
    best.set(key, first);
    // After an etcd restore, the watch itself sees one version twice.
    for (const revision of alike) {
      const isRepeat =
        revision !== first &&
        (revision.source === 'watched' ||
          (revision.source !== 'audit' && !loggedUids.has(revision.object.metadata.uid)));
      if (isRepeat) kept.add(revision);
    }
  }
  applyWrites(best, stored, writes, context.watched);
  orderFoundStates(best);
  closeVanished(best, stored, context);

  const storedByKey = groupBy(stored, keyOf);
  const add = [...best].flatMap(([key, revision]) => {
    const same = storedByKey.get(key)?.find((candidate) => isSame(candidate, revision));
    if (same) kept.add(same);
    return same ? [] : [revision];
  });
  return { add: add.sort(byTime), remove: stored.filter((revision) => !kept.has(revision)) };
}
