import type { ClusterRecord } from '@/domain/history/cluster-record';
import { badParameter, messageOf, Problem } from '@/domain/problem';
import { anyOf } from '@/domain/wording';
import type { KubeClient } from '@/server/kube/client';
import { databaseProblem } from '@/server/store/failures';
import type { Tail } from '@/server/store/tail';
import { ClusterView } from './cluster-view';
import type { Viewer } from './viewer';

/** Everything that answers can be drawn from. */
export interface Sources {
  tail: Tail;
  /** The clusters that this process can reach, by name. */
  clients: ReadonlyMap<string, KubeClient>;
}

export const NO_CLUSTER =
  'No cluster is recorded, and no kubeconfig with a current context was found. Log in with kubectl or oc, pass --kubeconfig FILE, or read files with --from PATH.';

/** What is in memory may be out of date while the store cannot be read, so nothing is answered from it. */
export function requireReadable({ failure }: Tail): void {
  if (!failure) return;
  throw (
    databaseProblem(failure) ??
    new Problem(503, 'Database unavailable', `Cannot read the database: ${messageOf(failure)}.`)
  );
}

/** The record as one viewer may see it. This is all that an answer is given. */
export class Viewpoint {
  private constructor(
    readonly viewer: Viewer,
    private readonly sources: Sources,
  ) {}

  /** Sees everything that was stored before the call, by this process or another. */
  static async of(viewer: Viewer, sources: Sources): Promise<Viewpoint> {
    await sources.tail.catchUp();
    requireReadable(sources.tail);
    return new Viewpoint(viewer, sources);
  }

  async #viewOf(record: ClusterRecord): Promise<ClusterView | undefined> {
    const sight = await this.viewer.sightOf(record);
    return sight && new ClusterView(record, sight, this.sources.tail, this.sources.clients.get(record.name));
  }

  async clusters(): Promise<ClusterView[]> {
    const views = await Promise.all(this.sources.tail.records.map((record) => this.#viewOf(record)));
    return views.filter((view) => view !== undefined);
  }

  /** The named cluster, or the only one. Undefined when none is named and there is none. */
  async clusterIfAny(name: string | undefined, parameter = 'cluster'): Promise<ClusterView | undefined> {
    const record = name === undefined ? undefined : this.sources.tail.recordOf(name);
    const named = record && (await this.#viewOf(record));
    if (named) return named;
    const views = await this.clusters();
    if (name === undefined && views.length <= 1) return views[0];
    const names = views.map((view) => view.name);
    const cause = name === undefined ? 'there are several clusters.' : `there is no cluster ${JSON.stringify(name)}.`;
    throw badParameter(parameter, names.length > 0 ? `${cause} Name ${anyOf(names.slice(0, 20))}.` : cause, names);
  }

  async cluster(name: string | undefined, parameter = 'cluster'): Promise<ClusterView> {
    const view = await this.clusterIfAny(name, parameter);
    if (!view) throw new Problem(404, 'No cluster', NO_CLUSTER);
    return view;
  }
}
