import { unique } from '../collections';
import { type AccessChange, candidatesOf, diffAccess } from './access-diff';
import { nestedAggregatesOf, withAggregatedRules } from './aggregation';
import { type KubeObject, type Role, refOf } from './objects';
import type { Snapshot } from './snapshot';

export interface Proposal {
  after: Snapshot;
  /** The objects as they would stand, with the aggregates that the controller would rewrite. */
  written: KubeObject[];
}

/** The state once these objects are applied and the aggregation controller has caught up. */
export function propose(before: Snapshot, objects: readonly KubeObject[]): Proposal {
  const applied = before.withObjects(objects);
  const touched = objects.filter((object): object is Role => object.kind === 'ClusterRole');
  const [old, current] = [before.all('ClusterRole'), applied.all('ClusterRole')];
  const aggregatesIn = (roles: Role[]) => roles.filter((role) => role.aggregationRule);
  const [oldAggregates, aggregates] = [aggregatesIn(old), aggregatesIn(current)];
  const names = touched.flatMap((role) => {
    const stored = before.scope().get('ClusterRole', role.metadata.name);
    const fed = [...nestedAggregatesOf(role, aggregates), ...(stored ? nestedAggregatesOf(stored, oldAggregates) : [])];
    return [role, ...fed].map(({ metadata }) => metadata.name);
  });
  const rewritten = unique(names).flatMap((name) => {
    const role = applied.scope().get('ClusterRole', name);
    if (!role?.aggregationRule) return [];
    // A manifest leaves out the rules of an aggregate, and applying it leaves the stored ones in place.
    const rules = role.rules ?? before.scope().get('ClusterRole', name)?.rules;
    return [withAggregatedRules({ ...role, rules }, current)];
  });
  return { after: applied.withObjects(rewritten), written: [...objects, ...rewritten] };
}

/** Who would gain and lose what. */
export function effectOf(before: Snapshot, { after, written }: Proposal): AccessChange[] {
  const candidates = written.flatMap((object) => {
    const stored = before.get(refOf(object));
    return [...(stored ? candidatesOf(before, stored) : []), ...candidatesOf(after, object)];
  });
  return diffAccess(before, after, candidates);
}
