import { watchedSince } from '@/domain/history/cluster-record';
import { reachOf } from '@/domain/history/effect';
import { toEvidence } from '@/domain/history/evidence';
import { fieldOwners } from '@/domain/history/managed-fields';
import { type Revision, stateAfter } from '@/domain/history/revision';
import { endOfMillisecond, formatInstant } from '@/domain/history/time';
import { badParameter } from '@/domain/problem';
import type { objectQuestion } from '@/domain/questions/object';
import type { AnswerOf, ParametersOf } from '@/domain/questions/question';
import { KINDS } from '@/domain/rbac/kinds';
import { describeRef, type KubeObject, type ObjectRef, objectRef } from '@/domain/rbac/objects';
import { count } from '@/domain/wording';
import type { ClusterView } from '@/server/access/cluster-view';
import type { HistoryFilter } from '@/server/access/history-view';
import type { Viewpoint } from '@/server/access/viewpoint';
import { effectAt, effectFieldsOf, revisionItem } from './change-items';
import { gapItemsIn, windowOf } from './changes';
import { relatedTo, writesBefore } from './object-context';
import { historyPageOf, positionOf } from './paging';

type Parameters = ParametersOf<typeof objectQuestion>;
type Answer = AnswerOf<typeof objectQuestion>;

/** About one slice to every few pixels of a timeline. */
const SLICES = 300;

function askedObject({ kind, name, namespace }: Parameters): ObjectRef {
  if (KINDS[kind].namespaced && !namespace) throw badParameter('namespace', `a ${kind} has a namespace; name it.`);
  return objectRef(kind, name, KINDS[kind].namespaced ? namespace : undefined);
}

async function askedRevision(view: ClusterView, object: ObjectRef, parameter: string, seq: number): Promise<Revision> {
  const revision = await view.history.last({ object, seq });
  if (!revision) throw badParameter(parameter, `${describeRef(object)} has no revision ${seq}.`);
  return revision;
}

function stateItem(revision: Revision) {
  const { managedFields: _managedFields, ...metadata } = revision.object.metadata;
  return { ...revisionItem(revision), manifest: { ...revision.object, metadata } as KubeObject };
}

async function diffOf(view: ClusterView, selected: Revision, against: Revision | undefined): Promise<Answer['diff']> {
  const isFirstKnown = !against && (selected.baseline || selected.type === 'updated');
  if (isFirstKnown) return { summary: 'This is the first state that is recorded.', access: [], affected: 0 };
  const before = against ? stateAfter(against) : selected.type === 'deleted' ? selected.object : undefined;
  const effect = await effectAt(view, { ref: selected.ref, before, after: stateAfter(selected) }, selected.at);
  return { against: against && stateItem(against), ...effectFieldsOf(effect) };
}

async function olderRevisions(view: ClusterView, filter: HistoryFilter, first: Revision, last: Revision) {
  const width = Math.ceil((last.at - Math.max(first.at, filter.since ?? 0) + 1) / SLICES);
  const slices = await view.history.slices({ ...filter, before: last }, Math.max(width, 1));
  return slices.map((slice) => ({ ...slice, since: formatInstant(slice.since), until: formatInstant(slice.until) }));
}

function describeState(inForce: Revision | undefined, total: number, at: number | undefined): string {
  const when = at === undefined ? '' : ` at ${formatInstant(at)}`;
  if (!inForce) return `is not in the record${when}`;
  const by = inForce.manager ? ` by ${inForce.manager}` : '';
  const time = `${inForce.notBefore === undefined ? 'at' : `between ${formatInstant(inForce.notBefore)} and`} ${formatInstant(inForce.at)}`;
  const revisions = `has ${count(total, 'recorded revision')}`;
  if (inForce.baseline) return `${revisions}; its last known write was${by} ${time}`;
  return `${revisions} and${when && `, as of ${formatInstant(at ?? 0)},`} was ${inForce.type === 'updated' ? 'last updated' : inForce.type}${by} ${time}`;
}

export async function answerObject(viewpoint: Viewpoint, parameters: Parameters): Promise<Answer> {
  const view = await viewpoint.cluster(parameters.cluster);
  const { history } = view;
  const object = askedObject(parameters);
  const window = windowOf({ since: parameters.since, until: parameters.until });
  const filter = { object, ...window };
  const at = parameters.at === undefined ? undefined : endOfMillisecond(parameters.at);
  const page = historyPageOf(
    await history.list({ ...filter, before: positionOf(parameters.cursor) }, parameters.limit + 1),
    parameters.limit,
  );
  const total = await history.count(filter);
  const first = await history.first({ object });
  const inForce = await history.last({ object, before: at === undefined ? undefined : { at, seq: 0 } });
  const selected = parameters.revision ? await askedRevision(view, object, 'revision', parameters.revision) : inForce;
  const against = parameters.against
    ? await askedRevision(view, object, 'against', parameters.against)
    : selected && (await history.previous(selected));
  const oldestShown = page.next ? page.items.at(-1) : undefined;
  const kinds = [object.kind];
  const basis = { kinds, namespace: object.namespace };
  const limits = [
    ...view.limitsDuring(basis, window),
    ...(at === undefined ? [] : (await view.moment(parameters.at, object.namespace, kinds)).limits),
  ];
  const since = watchedSince(view.record, kinds);
  const reach = reachOf(object);
  const surroundings = at === undefined ? view.present(reach) : await view.snapshotAt(at, reach);

  return {
    summary: view.sees(object)
      ? `${describeRef(object)} ${describeState(inForce, total, at)}.`
      : `You may not read ${describeRef(object)}.`,
    evidence: toEvidence(limits),
    cluster: view.name,
    object,
    exists: stateAfter(inForce) !== undefined,
    revisions: page.items.map(revisionItem),
    total,
    next: page.next,
    selected: selected && stateItem(selected),
    fieldOwners: selected ? fieldOwners(selected.object) : [],
    diff: selected && (await diffOf(view, selected, against)),
    earlierWrites: first ? writesBefore(first) : [],
    olderRevisions: first && oldestShown ? await olderRevisions(view, filter, first, oldestShown) : [],
    related: selected ? relatedTo(selected.object, surroundings) : [],
    recordedSince: since === undefined ? undefined : formatInstant(since),
    gaps: gapItemsIn(view, kinds, window),
  };
}
