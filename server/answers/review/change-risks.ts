import { reachOf, statesAround, type Transition } from '@/domain/history/effect';
import type { Instant } from '@/domain/history/time';
import type { Risk } from '@/domain/questions/risk';
import type { Snapshot } from '@/domain/rbac/snapshot';
import { nearbyNamespaces } from '@/domain/review/escalation/nearby';
import { type Finding, riskOf } from '@/domain/review/risks/finding';
import { mayOpenAPath, pathsOpened, risksOpened } from '@/domain/review/risks/opened';
import type { ClusterView } from '@/server/access/cluster-view';
import { inSlices } from './in-slices';
import { worldOf } from './world';

const MOST_RISKS = 10;

const flags = (findings: readonly Finding[]) =>
  findings.slice(0, MOST_RISKS).map((each) => riskOf(each, each.explain()));

function worldsAround(
  view: ClusterView,
  snapshot: Snapshot,
  transition: Transition,
  at: Instant,
  namespaces?: string[],
) {
  const { earlier, later } = statesAround(snapshot, transition);
  return [worldOf(view, earlier, at, namespaces), worldOf(view, later, at, namespaces)] as const;
}

/** The findings on the changed object and what refers to it. They take no search, so the stream carries them. */
export async function risksOfChange(view: ClusterView, transition: Transition, at: Instant): Promise<Risk[]> {
  const namespaces = reachOf(transition.ref);
  const snapshot = await view.snapshotAt(at, namespaces);
  return flags(
    await inSlices(risksOpened(...worldsAround(view, snapshot, transition, at, namespaces), [transition.ref])),
  );
}

/** A search of the whole cluster for each change on a page would take minutes, so it keeps to nearby namespaces. */
export async function pathsOfChange(view: ClusterView, transition: Transition, at: Instant): Promise<Risk[]> {
  if (!transition.after) return [];
  const namespaces = nearbyNamespaces(view.present(), transition.after);
  const [earlier, later] = worldsAround(view, await view.snapshotAt(at, namespaces), transition, at, namespaces);
  return mayOpenAPath(later, transition.after) ? flags(await inSlices(pathsOpened(earlier, later))) : [];
}
