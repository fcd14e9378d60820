import { toEvidence } from '@/domain/history/evidence';
import { formatInstant } from '@/domain/history/time';
import type { ClusterItem } from '@/domain/questions/clusters';
import type { overviewQuestion } from '@/domain/questions/overview';
import type { AnswerOf, ParametersOf } from '@/domain/questions/question';
import { ACCESS_KINDS } from '@/domain/rbac/kinds';
import type { Viewpoint } from '@/server/access/viewpoint';
import { changeItems } from './change-items';
import { windowOf } from './changes';
import { clusterItem, presentLimitsOf } from './clusters';

const SHOWN = 10;
const DAY_MS = 86_400_000;

function describe({ name, state, recordedSince, recordedUntil }: ClusterItem): string {
  if (state === 'live') return `${name} is live, and recorded since ${recordedSince}.`;
  if (state === 'files') return `${name} is read from files.`;
  if (state === 'syncing') return `${name} is being read.`;
  const record = recordedSince
    ? `its history from ${recordedSince} to ${recordedUntil} can be read`
    : 'nothing of it is recorded yet';
  return `${name} ${state === 'stopped' ? 'is not being recorded' : 'cannot be read'}; ${record}.`;
}

export async function answerOverview(
  viewpoint: Viewpoint,
  parameters: ParametersOf<typeof overviewQuestion>,
): Promise<AnswerOf<typeof overviewQuestion>> {
  const view = await viewpoint.cluster(parameters.cluster);
  const cluster = clusterItem(view);
  const filter = { kinds: ACCESS_KINDS, changesOnly: true, ...windowOf(parameters) };
  const recent = await view.history.list(filter, SHOWN);
  const end = parameters.at ?? (cluster.state === 'live' ? view.now : (recent[0]?.at ?? view.now));
  const busiest = await view.history.busiest({ ...filter, since: end - DAY_MS }, SHOWN);
  return {
    summary: describe(cluster),
    evidence: toEvidence(presentLimitsOf(view)),
    cluster,
    recent: await changeItems(view, recent),
    busiest: busiest.map(({ ref, changes, last }) => ({ object: ref, changes, lastChange: formatInstant(last) })),
    busiestSince: formatInstant(end - DAY_MS),
  };
}
