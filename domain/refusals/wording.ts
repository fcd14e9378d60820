import type { CitedChange } from '../questions/diagnosis';
import { describeRef } from '../rbac/objects';
import { type AccessRequest, describeTarget, isPathRequest } from '../rbac/rules';
import { subjectOfUser } from '../rbac/subjects';
import { type Refusal, requestOf } from './refusal';

export const describeScope = (namespace?: string) => (namespace ? `in ${namespace}` : 'cluster-wide');

/** "patch deployments.apps named shop in staging" */
export function describeRequest(request: AccessRequest): string {
  const action = `${request.verb} ${describeTarget(request)}`;
  if (isPathRequest(request)) return action;
  return `${action}${request.name ? ` named ${request.name}` : ''} ${describeScope(request.namespace)}`;
}

/** What was refused, as a heading. */
export function describeRefusal(refusal: Refusal): string {
  const who = refusal.user ? describeRef(subjectOfUser(refusal.user)) : undefined;
  const object = [refusal.resource, refusal.name].filter(Boolean).join(' ');
  if (refusal.type === 'denied') return `${who} cannot ${describeRequest(requestOf(refusal))}`;
  if (refusal.type === 'escalation')
    return `${who ?? 'The writer'} would grant more than it holds in ${object || 'RBAC'}`;
  return `Admission refused ${object || 'a request'}`;
}

const shortName = (user: string) => {
  const { name, namespace } = subjectOfUser(user);
  return namespace ? `${namespace}/${name}` : name;
};

function describeWriter({ actor, manager }: CitedChange): string {
  if (!actor) return manager ? `someone using ${manager}` : 'someone';
  const user = `${actor.confidence === 'ambiguous' ? 'possibly ' : ''}${shortName(actor.user)}`;
  return actor.impersonated ? `${user}, impersonating ${shortName(actor.impersonated)},` : user;
}

/** "at TIME bob deleted RoleBinding prod/ci" */
export function describeChange(change: CitedChange): string {
  const when = change.notBefore ? `between ${change.notBefore} and ${change.at}` : `at ${change.at}`;
  return `${when} ${describeWriter(change)} ${change.did}`;
}
