import { fieldsOf, textOf } from '../../manifests/documents';
import type { Manifest, OtherObject } from '../../manifests/manifest-reader';
import { authorize } from '../../rbac/authorizer';
import type { ApiResource } from '../../rbac/discovery';
import { judgeWrite, type WriteVerdict, writeRequest } from '../../rbac/escalation';
import { describeRef, isBinding, isRole, type KubeObject, refOf } from '../../rbac/objects';
import { propose } from '../../rbac/proposal';
import type { Snapshot } from '../../rbac/snapshot';
import type { Identity } from '../../rbac/subjects';
import { describeRequest, describeRules, describeScope } from '../../refusals/wording';
import type { Finding } from './finding';

export interface RefusedWrite {
  manifest: Manifest;
  verdict: WriteVerdict & { allowed: false };
}

function judge(snapshot: Snapshot, writer: Identity, object: KubeObject): WriteVerdict {
  const ref = refOf(object);
  const may = (verb: string) => authorize(snapshot, writer, writeRequest(ref, verb)).allowed;
  // kubectl apply patches what exists, and a controller updates it.
  const verb = !snapshot.get(ref) ? 'create' : !may('patch') && may('update') ? 'update' : 'patch';
  if (isRole(object) || isBinding(object)) return judgeWrite(snapshot, writer, object, verb);
  return may(verb)
    ? { allowed: true, by: 'holding-the-rules' }
    : { allowed: false, because: 'no-write-permission', request: writeRequest(ref, verb) };
}

/** Writes the objects in order, since each one that passes can be the role, or the right, that a later one needs. */
export function refusedWrites(before: Snapshot, writer: Identity, manifests: readonly Manifest[]): RefusedWrite[] {
  let snapshot = before;
  return manifests.flatMap((manifest) => {
    const { object } = manifest;
    const verdict = judge(snapshot, writer, object);
    if (!verdict.allowed) return [{ manifest, verdict }];
    snapshot = object.kind === 'ClusterRole' ? propose(snapshot, [object]).after : snapshot.withObjects([object]);
    return [];
  });
}

/** Why, as a clause about the writer. */
export function describeRefusedWrite({ manifest, verdict }: RefusedWrite): string {
  switch (verdict.because) {
    case 'no-write-permission':
      return `it may not ${describeRequest(verdict.request)}`;
    case 'missing-role':
      return `${describeRef(verdict.role)} does not exist at that point, and it may not bind it`;
    case 'aggregation-rule':
      return 'an aggregationRule takes cluster-admin or escalate';
    case 'escalation':
      return `it does not itself hold ${describeRules(verdict.missing)} ${describeScope(manifest.object.metadata.namespace)}`;
  }
}

/** Objects of other kinds are not recorded, so either of the verbs that could write one will do. */
export function refusedOthers(
  snapshot: Snapshot,
  writer: Identity,
  others: readonly OtherObject[],
  served: readonly ApiResource[],
  home: string,
): Finding[] {
  return others.flatMap(({ apiVersion, kind, name, original, file, line }): Finding[] => {
    const group = apiVersion.includes('/') ? apiVersion.split('/')[0] : '';
    const known = served.find((resource) => resource.group === group && resource.kind === kind);
    if (!known || !original) return [];
    const namespace = known.namespaced ? (textOf(fieldsOf(original.metadata).namespace) ?? home) : undefined;
    const create = { verb: 'create', group: known.group, resource: known.resource, namespace };
    if ([create, { ...create, verb: 'patch', name }].some((request) => authorize(snapshot, writer, request).allowed))
      return [];
    const message = `${describeRef({ kind, name: name ?? '', namespace })} would be refused: the writer may not ${describeRequest(create)}.`;
    return [{ code: 'refused', severity: 'error', message, file, line }];
  });
}
