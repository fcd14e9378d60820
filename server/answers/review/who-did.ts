import { groupBy, unique } from '@/domain/collections';
import type { UseTally } from '@/domain/history/audit-records';
import type { Interval } from '@/domain/history/coverage';
import { formatInstant } from '@/domain/history/time';
import type { Did } from '@/domain/questions/who-can';
import { describeRef } from '@/domain/rbac/objects';
import type { Permission } from '@/domain/rbac/permission';
import { type AccessRequest, isPathRequest } from '@/domain/rbac/rules';
import { ANY_NAMESPACE } from '@/domain/rbac/snapshot';
import { subjectOfUser } from '@/domain/rbac/subjects';
import { allOf } from '@/domain/wording';
import type { ClusterView } from '@/server/access/cluster-view';
import { observedDuring } from './observed';

const COLLECTION_VERBS = ['list', 'watch', 'deletecollection'];

/** A request for a whole collection, or for all namespaces, takes in the one object that was asked about. */
async function talliesOf(view: ClusterView, request: AccessRequest, window: Partial<Interval>): Promise<UseTally[]> {
  const filter = { verbs: [request.verb], ...window };
  if (isPathRequest(request)) return view.audit.uses({ ...filter, path: request.path });
  const { group, resource, subresource = '', name, namespace = '' } = request;
  const isCollection = COLLECTION_VERBS.includes(request.verb);
  const names = name && isCollection ? [name, ''] : [name];
  const namespaces = namespace === ANY_NAMESPACE ? [undefined] : unique([namespace, isCollection ? '' : namespace]);
  const asked = namespaces.flatMap((each) => names.map((one) => ({ namespace: each, name: one })));
  const found = await Promise.all(
    asked.map((place) => view.audit.uses({ ...filter, group, resource, subresource, ...place })),
  );
  return found.flat();
}

/** Whether a tally could match at all: a request has no star, and a POST no name. */
const isLoggedAsAsked = (request: AccessRequest) =>
  request.verb !== '*' &&
  (isPathRequest(request) ||
    (request.resource !== '*' &&
      request.group !== '*' &&
      !(request.verb === 'create' && request.name && !request.subresource)));

/** Who made such requests, most recent first. An impersonated request is listed apart from the subject's own. */
export async function whoDid(view: ClusterView, { requests }: Permission, asked: Partial<Interval>) {
  const { window, observes, limits } = observedDuring(view, asked);
  const isAsked = asked.since !== undefined || asked.until !== undefined;
  const known = requests.filter((request) => observes(request.verb) && isLoggedAsAsked(request));
  // Without a log, a note on every answer would only be noise.
  const notes = isAsked || (window && known.length < requests.length) ? limits.map(({ note }) => note) : [];
  if (!window || known.length === 0) return { notes };

  const tallies = (await Promise.all(known.map((request) => talliesOf(view, request, asked)))).flat();
  const items = [...groupBy(tallies, ({ user, impersonator }) => JSON.stringify([user, impersonator])).values()].map(
    (alike): Did => ({
      subject: subjectOfUser((alike[0] as UseTally).user),
      impersonator: alike[0]?.impersonator,
      verbs: unique(alike.map(({ request }) => request.verb)),
      count: alike.reduce((sum, { count }) => sum + count, 0),
      first: formatInstant(alike.reduce((first, tally) => Math.min(first, tally.first), Infinity)),
      last: formatInstant(alike.reduce((last, tally) => Math.max(last, tally.last), 0)),
    }),
  );
  items.sort((a, b) => Date.parse(b.last) - Date.parse(a.last));
  return { notes, did: { since: window.since, until: window.until, items } };
}

/** Adds to who-can's sentence. Someone who did may no longer be able to, and may have done it at another time. */
export function withDoers(sentence: string, doers: readonly Did[]): string {
  const names = doers.map(({ subject, impersonator }) =>
    impersonator ? `${impersonator} as ${describeRef(subject)}` : describeRef(subject),
  );
  const [latest] = doers;
  return latest ? `${sentence.slice(0, -1)}; ${allOf(names, 3)} did, last at ${latest.last}.` : sentence;
}
