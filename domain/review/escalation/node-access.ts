import { describeRef, objectRef } from '../../rbac/objects';
import type { Work } from '../work';
import { isOpenShift, lacks, type World } from '../world';
import { CAN } from './abilities';
import type { Actor, Permit } from './actor';
import type { Cast } from './cast';
import { podControls } from './pod-control';
import type { Step } from './step';

/** A way out of a pod onto its node, and so into the pods of every namespace. */
export interface NodeAccess {
  actor: Actor;
  /** `prize` is what a pod there holds: "the token of ServiceAccount prod/web". */
  steps(prize: string, becomes?: Step['becomes']): Step[];
}

function privilegedSccs(world: World): string[] {
  const recorded = world.snapshot.all('SecurityContextConstraints');
  if (recorded.length === 0) return isOpenShift(world) ? ['privileged'] : [];
  return recorded
    .filter((scc) => scc.allowPrivilegedContainer === true || scc.allowHostDirVolumePlugin === true)
    .map(({ metadata }) => metadata.name);
}

/** OpenShift admits a pod under the SCCs of its creator and of its account. A controller creates a workload's pods. */
export function* nodeAccess(cast: Cast, skips: (key: string) => boolean): Work<NodeAccess[]> {
  const sccs = privilegedSccs(cast.world);
  const found: NodeAccess[] = [];
  const usable = (actor: Actor) =>
    sccs.flatMap((scc) => [actor.may(CAN.useScc, scc) ?? []].flat().map((use) => ({ actor, scc, use })))[0];

  for (const namespace of sccs.length > 0 ? cast.namespaces() : []) {
    const actors = yield* cast.actorsIn(namespace, skips);
    const account = cast
      .accountsIn(namespace)
      .filter(({ subject }) => !lacks(cast.world, objectRef('ServiceAccount', subject.name, namespace)))
      .map(usable)
      .find((each) => each?.use.holding.binding);
    for (const actor of actors) {
      const add = (permits: Permit[], pod: string) =>
        found.push({
          actor,
          steps: (prize, becomes) =>
            actor.take(permits, {
              type: 'scc',
              becomes,
              action: `runs a pod in ${namespace} ${pod}, and takes ${prize} from the node`,
              assumes: 'it can be scheduled to a node where a pod holds that',
            }),
        });
      const own = usable(actor);
      const pod = own && actor.may(CAN.createPod);
      const workload = account && podControls(actor, true).find(({ choosesSpec }) => choosesSpec);
      if (pod) add([pod, own.use], `under SCC ${own.scc}`);
      else if (workload) {
        const holder = account.actor.subject;
        add([...workload.permits, { ...account.use, holder }], `as ${describeRef(holder)}, under SCC ${account.scc}`);
      }
    }
  }
  return found;
}
