import { unique } from '../collections';
import type { CitedChange } from '../questions/diagnosis';
import { type Atom, atomsOf } from '../rbac/coverage';
import { describeRef, type PolicyRule } from '../rbac/objects';
import { type AccessRequest, describeRule, describeTarget, isPathRequest, splitResource } from '../rbac/rules';
import { subjectOfUser } from '../rbac/subjects';
import { allOf } from '../wording';
import { type Refusal, requestOf } from './refusal';

export const describeScope = (namespace?: string) => (namespace ? `in ${namespace}` : 'cluster-wide');

/** "patch deployments.apps named shop in staging" */
export function describeRequest(request: AccessRequest): string {
  const action = `${request.verb} ${describeTarget(request)}`;
  if (isPathRequest(request)) return action;
  return `${action}${request.name ? ` named ${request.name}` : ''} ${describeScope(request.namespace)}`;
}

const MOST_RULE_CHARACTERS = 160;

const targetOf = (atom: Atom) =>
  'url' in atom ? atom.url : describeTarget({ ...atom, ...splitResource(atom.resource) });

/** Rules in full where they fit a sentence, and else by what they are about. */
export function describeRules(rules: readonly PolicyRule[]): string {
  const inFull = rules.map(describeRule).join(' and ');
  if (rules.length <= 2 && inFull.length <= MOST_RULE_CHARACTERS) return inFull;
  return `the rules for ${allOf(unique(rules.flatMap((rule) => Array.from(atomsOf(rule), targetOf))), 4)}`;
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
