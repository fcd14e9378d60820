import { groupBy } from '../../collections';
import { authorize } from '../../rbac/authorizer';
import { isBinding, type KubeObject } from '../../rbac/objects';
import { Snapshot } from '../../rbac/snapshot';
import { subjectKey, subjectsOf, subjectsOfIdentity } from '../../rbac/subjects';
import { actingUser } from '../audit-event';
import type { AuditRefusal } from '../audit-records';
import type { Interval } from '../coverage';
import { indexFrom } from '../write-fit';
import type { Pattern } from './patterns';

/** The authorizer reads a cache, which follows a write by some milliseconds. */
const CACHE_LAG = 100;

export interface Outage extends Interval {
  /** What was missing, where any source shows it. */
  object?: KubeObject;
}

export const outagesOf = ({ cycles = [] }: Pattern): Outage[] =>
  cycles.map(({ deleted, created }) => ({
    since: deleted.at,
    until: created.at,
    object: deleted.object ?? created.object,
  }));

/** Whether the object would have allowed the request. Undefined where the record cannot tell. */
function wouldAllow(object: KubeObject | undefined, refusal: AuditRefusal, rest: Snapshot): boolean | undefined {
  if (!object) return undefined;
  const identity = refusal.impersonated ?? refusal;
  if (!isBinding(object)) {
    const { grants } = authorize(rest.withObjects([object]), identity, refusal.request);
    return grants.some(({ role }) => role.kind === object.kind && role.name === object.metadata.name) || undefined;
  }
  const role = rest.roleOf(object);
  if (role) return authorize(Snapshot.of([object, role]), identity, refusal.request).allowed;
  const own = new Set(subjectsOfIdentity(identity).map(subjectKey));
  return subjectsOf(object).some((subject) => own.has(subjectKey(subject))) ? undefined : false;
}

/**
 * The 403s that one object's outages explain. `refusals` is oldest first. Where the content is not recorded, a refusal
 * counts only if its like recurs in several outages and never between them, and the result is marked as inferred.
 */
export function refusedIn(outages: readonly Outage[], refusals: readonly AuditRefusal[], rest: Snapshot) {
  const starts = outages.map(({ since }) => ({ at: since - CACHE_LAG }));
  const outageOf = ({ at }: AuditRefusal) => {
    const outage = outages[indexFrom(starts, at) - 1];
    return outage && at <= outage.until + CACHE_LAG ? outage : undefined;
  };
  const byAuthorizer = refusals.filter(({ decision }) => decision !== 'allow');
  return [
    ...groupBy(byAuthorizer, (refusal) => `${actingUser(refusal)}${JSON.stringify(refusal.request)}`).values(),
  ].flatMap((alike) => {
    const inside = alike.filter(outageOf);
    const [first] = inside;
    if (!first) return [];
    const verdict = wouldAllow(outageOf(first)?.object, first, rest);
    const isInStep = inside.length === alike.length && new Set(inside.map(outageOf)).size > 1;
    return (verdict ?? isInStep) ? [{ refusals: inside, inferred: verdict === undefined }] : [];
  });
}
