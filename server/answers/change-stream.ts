import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type * as z from 'zod';
import { chunks, getOrAdd } from '@/domain/collections';
import type { Revision } from '@/domain/history/revision';
import { Problem } from '@/domain/problem';
import type { Change } from '@/domain/questions/change';
import type { watchParameters } from '@/domain/questions/changes';
import { ACCESS_KINDS } from '@/domain/rbac/kinds';
import type { Sight } from '@/domain/rbac/sight';
import type { ClusterView } from '@/server/access/cluster-view';
import type { Viewer } from '@/server/access/viewer';
import { requireReadable, type Sources, Viewpoint } from '@/server/access/viewpoint';
import type { Tail } from '@/server/store/tail';
import { changeItems, changeWithoutActor } from './change-items';
import { extentOf, followRights, followVisibleSeq, requireAnyRight } from './stream-rights';

type Parameters = z.output<typeof watchParameters>;

export type StreamEvent =
  /** `id` is absent during the initial state, which cannot be resumed halfway. */
  | { event: 'message'; id?: number; change: Change }
  | { event: 'synced'; id: number }
  | { event: 'changed' | 'heartbeat' };

/** Well under the idle timeout of common proxies. */
const HEARTBEAT_MS = 10_000;
/** A page refetches on each signal, so a hot loop must not make it do so on each write. */
const SIGNAL_SPACING_MS = 300;
/** Changes are joined to the audit log together, but a client that catches up should not wait for a whole batch. */
const CHANGES_PER_JOIN = 50;

/** Resolves when something was stored, the time has passed or the stream has ended. */
function advanced(tail: Tail, ended: AbortSignal, patienceMs = HEARTBEAT_MS): Promise<void> {
  // Every client does this for every write, and `events.once` with a signal costs more than the rest of its turn.
  return new Promise((resolve) => {
    if (ended.aborted) return resolve();
    const wake = () => {
      clearTimeout(timer);
      tail.off('advance', wake);
      ended.removeEventListener('abort', wake);
      resolve();
    };
    const timer = globalThis.setTimeout(wake, patienceMs);
    tail.on('advance', wake);
    ended.addEventListener('abort', wake);
  });
}

const builtItems = new WeakMap<Tail['position'], WeakMap<Sight, Map<string, Promise<Change[]>>>>();

/** Clients that keep up, and see the same, share one set of items until the store has moved on. */
function sharedItems({ position }: Tail, view: ClusterView, revisions: readonly Revision[]): Promise<Change[]> {
  const bySeqs = getOrAdd(
    getOrAdd(builtItems, position, () => new WeakMap()),
    view.sight,
    () => new Map(),
  );
  return getOrAdd(bySeqs, revisions.map(({ seq }) => seq).join(), () => changeItems(view, revisions));
}

const isWanted = ({ ref }: Revision, { kind = [...ACCESS_KINDS], namespace }: Parameters) =>
  kind.includes(ref.kind) && (!namespace || ref.namespace === namespace);

/** Older evidence that is imported later is history, not news, and would set a mirror back. */
const isNews = (view: ClusterView, revision: Revision) =>
  ['watched', 'listed'].includes(revision.source) || view.isLatest(revision);

/** A stream never skips changes in silence, whether it resumes too late or retention overtakes it. */
function requireCursor(cursor: number, { position }: Tail, views: readonly ClusterView[]): void {
  const pruned = Math.max(0, ...views.map(({ record }) => record.prunedSeq ?? 0));
  if (cursor >= pruned && cursor <= position.seq) return;
  const [title, cause] =
    cursor < pruned
      ? ['Cursor too old', `Retention has removed the changes up to seq ${pruned}, some of them after ${cursor}`]
      : ['Cursor unknown', `This record ends at seq ${position.seq}, before ${cursor}`];
  throw new Problem(410, title, `${cause}. Start again without a cursor.`);
}

/**
 * Changes in the order of storing. Nothing is queued for a client: each reads the log at its own pace. Views are
 * taken afresh for every batch, so the stream follows the viewer's rights.
 */
export async function openChangeStream(viewer: Viewer, sources: Sources, parameters: Parameters, ended: AbortSignal) {
  const { tail } = sources;
  const viewpoint = await Viewpoint.of(viewer, sources);
  const currentViews = followRights(viewpoint, tail, parameters.cluster);
  const firstViews = await currentViews();
  if (!parameters.signals) requireAnyRight(firstViews, parameters);
  let cursor = parameters.after ?? tail.position.seq;
  requireCursor(cursor, tail, firstViews);

  async function* initialState(): AsyncGenerator<StreamEvent> {
    for (const view of await currentViews()) {
      for (const head of await view.heads()) {
        if (head.type === 'deleted' || head.seq > cursor || !isWanted(head, parameters)) continue;
        yield {
          event: 'message',
          change: await changeWithoutActor(view, { ...head, type: 'created', baseline: true }),
        };
      }
    }
  }

  async function* changes(): AsyncGenerator<StreamEvent> {
    if (parameters.initial && parameters.after === undefined) yield* initialState();
    yield { event: 'synced', id: cursor };
    let sentAt = Date.now();
    while (!ended.aborted) {
      if (cursor >= tail.position.seq) await advanced(tail, ended);
      requireReadable(tail);
      const { revisions, upTo } = await tail.readAfter(cursor);
      const views = new Map((await currentViews()).map((view) => [view.name, view]));
      requireCursor(cursor, tail, [...views.values()]);
      const wanted = revisions.filter((revision) => {
        const view = views.get(revision.cluster);
        return view?.sees(revision.ref, revision.at) && isWanted(revision, parameters) && isNews(view, revision);
      });
      for (const chunk of chunks(wanted, CHANGES_PER_JOIN)) {
        const built = [...views.values()].map((view) =>
          sharedItems(
            tail,
            view,
            chunk.filter(({ cluster }) => cluster === view.name),
          ),
        );
        for (const change of (await Promise.all(built)).flat().sort((a, b) => a.seq - b.seq)) {
          yield { event: 'message', id: change.seq, change };
        }
        sentAt = Date.now();
      }
      cursor = upTo;
      if (Date.now() - sentAt >= HEARTBEAT_MS - 100) {
        yield { event: 'heartbeat' };
        sentAt = Date.now();
      }
    }
  }

  async function* signals(): AsyncGenerator<StreamEvent> {
    const visibleSeq = followVisibleSeq(tail);
    // A recorder that dies stores nothing, so its lapsing lease has to count as a change.
    const stateOf = async (views: ClusterView[]) =>
      JSON.stringify([
        { ...tail.position, seq: await visibleSeq(views) },
        views.map(({ record, now, sight }) => [record.leaseUntil > now, sight.audit, extentOf(sight)]),
      ]);
    let { position } = tail;
    let told = await stateOf(firstViews);
    let sentAt = Date.now();
    yield { event: 'heartbeat' };
    while (!ended.aborted) {
      if (isDeepStrictEqual(position, tail.position)) await advanced(tail, ended, sentAt + HEARTBEAT_MS - Date.now());
      requireReadable(tail);
      position = tail.position;
      const state = await stateOf(await currentViews());
      if (state !== told || Date.now() - sentAt >= HEARTBEAT_MS - 100) {
        yield { event: state === told ? 'heartbeat' : 'changed' };
        sentAt = Date.now();
      }
      told = state;
      await setTimeout(SIGNAL_SPACING_MS);
    }
  }

  return parameters.signals ? signals() : changes();
}
