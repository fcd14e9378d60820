import { LRUCache } from 'lru-cache';
import { getOrAdd } from '@/domain/collections';
import { wasWatched } from '@/domain/history/cluster-record';
import { limitsAt } from '@/domain/history/evidence';
import type { Instant } from '@/domain/history/time';
import { ALL_KINDS, type Kind } from '@/domain/rbac/kinds';
import { FULL_SIGHT, sees } from '@/domain/rbac/sight';
import { ANY_NAMESPACE, type Snapshot } from '@/domain/rbac/snapshot';
import type { Work } from '@/domain/review/work';
import type { World } from '@/domain/review/world';
import type { ClusterView } from '@/server/access/cluster-view';
import { inSlices } from './in-slices';

/** Files do not say what they leave out. A whole listing of a kind holds the objects that every cluster has. */
function looksWhole(snapshot: Snapshot, kind: Kind, namespace?: string): boolean {
  const cluster = snapshot.scope();
  if (kind === 'ServiceAccount') return snapshot.scope(namespace).get(kind, 'default') !== undefined;
  if (kind === 'Namespace') return ['default', 'kube-system'].every((name) => cluster.get(kind, name));
  if (kind === 'Group' || kind === 'SecurityContextConstraints') return cluster.count(kind) > 0;
  return cluster.get('ClusterRole', 'cluster-admin') !== undefined && cluster.count('ClusterRoleBinding') > 0;
}

export interface RecordedWorld extends World {
  /** The kinds that the record holds in full. */
  recorded: Kind[];
}

/** `namespaces` are those that the snapshot was narrowed to. No `at` means now. */
export function worldOf(
  view: ClusterView,
  snapshot: Snapshot,
  at?: Instant,
  namespaces?: readonly string[],
): RecordedWorld {
  const { record, sight, now } = view;
  const recorded = ALL_KINDS.filter((kind) =>
    limitsAt(record, FULL_SIGHT, { kinds: [kind], namespace: ANY_NAMESPACE }, at, now).every(
      ({ unknownKinds }) => !unknownKinds,
    ),
  );
  const hasAll = (kind: Kind, namespace?: string) =>
    recorded.includes(kind) &&
    sees(sight, { kind, namespace }, at) &&
    (!namespace || !namespaces || namespaces.includes(namespace)) &&
    (wasWatched(record) || looksWhole(snapshot, kind, namespace));
  return { snapshot, hasAll, recorded };
}

const results = new WeakMap<Snapshot, LRUCache<string, Promise<unknown>>>();

/**
 * Later pages, and other open tabs, share one run. A viewer with limits has snapshots of its own, so a result never
 * passes from one viewer to another who may see less.
 */
export function remembered<Result>(world: RecordedWorld, question: unknown, work: () => Work<Result>): Promise<Result> {
  const cache = getOrAdd(results, world.snapshot, () => new LRUCache({ max: 3 }));
  const key = JSON.stringify([question, world.recorded]);
  if (!cache.has(key)) cache.set(key, inSlices(work()));
  return cache.get(key) as Promise<Result>;
}
