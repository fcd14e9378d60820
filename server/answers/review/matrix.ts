import { unique } from '@/domain/collections';
import { toEvidence } from '@/domain/history/evidence';
import type { matrixQuestion } from '@/domain/questions/matrix';
import type { AnswerOf, ParametersOf } from '@/domain/questions/question';
import { type Grant, grantsOf, isSuperuser, unresolved } from '@/domain/rbac/grants';
import { describeRef } from '@/domain/rbac/objects';
import { ANY_NAMESPACE } from '@/domain/rbac/snapshot';
import type { Subject } from '@/domain/rbac/subjects';
import { Defaults } from '@/domain/review/defaults/defaults';
import { namespaceMatrix, subjectMatrix } from '@/domain/review/matrix';
import { allOf, count, plural } from '@/domain/wording';
import type { ClusterView, Moment } from '@/server/access/cluster-view';
import type { Viewpoint } from '@/server/access/viewpoint';
import { reportUnresolved, withSources } from '../grants';
import { askedIdentity } from '../identity';
import { momentFields, nothingHeld, sentenceAt } from '../moment';
import { pageOf } from '../paging';
import { missingNamespaceNotes } from '../permission';
import { worldOf } from './world';

type Parameters = ParametersOf<typeof matrixQuestion>;

async function ofSubject(
  view: ClusterView,
  moment: Moment,
  defaults: Defaults,
  subject: Subject,
  parameters: Parameters,
) {
  const { identity, notes } = await askedIdentity(view, moment, subject, parameters.groups);
  const held = grantsOf(moment.snapshot, identity, parameters.namespace ?? ANY_NAMESPACE);
  const isEveryones = (grant: Grant) => grant.via !== undefined && defaults.isDefaultGrant(grant, subject);
  const matrix = subjectMatrix(held.grants, view.discovery, isEveryones);
  const own = matrix.rows.filter(({ builtIn }) => !builtIn);
  const places = unique(own.map(({ namespace }) => (namespace ? `in ${namespace}` : 'cluster-wide')));
  const resources = unique(own.map(({ resource }) => resource));
  const wildcards = resources.some((resource) => resource?.startsWith('*')) ? ', wildcards included,' : '';
  const holds = moment.isPast ? 'held' : 'holds';
  const nothing = nothingHeld(moment, held.unresolved);
  const finding = isSuperuser(identity)
    ? `${holds} every permission, as a member of system:masters`
    : own.length > 0
      ? `${holds} verbs on ${count(resources.length, 'resource')}${wildcards} ${allOf(places, 3)}`
      : `${holds} ${nothing} beyond what everyone is given`;
  return { ...matrix, unresolved: held.unresolved, notes, finding: `${describeRef(subject)} ${finding}` };
}

function ofNamespace({ snapshot, isPast }: Moment, defaults: Defaults, namespace: string | undefined) {
  const matrix = namespaceMatrix(snapshot, defaults, namespace);
  const inside = matrix.rows.filter((row) => row.namespace).length;
  const outside = matrix.rows.length - inside;
  const hold = (n: number) => `${count(n, 'subject')} ${isPast ? 'held' : plural(n, 'holds', 'hold')} a role`;
  const bindings = snapshot.scopesFor(namespace).flatMap((scope) => scope.bindings());
  return {
    ...matrix,
    unresolved: bindings.filter((binding) => !snapshot.roleOf(binding)).map(unresolved),
    notes: [],
    finding: namespace
      ? `${hold(inside)} in ${namespace}, and ${outside} cluster-wide`
      : `${hold(outside)} cluster-wide`,
  };
}

export async function answerMatrix(
  viewpoint: Viewpoint,
  parameters: Parameters,
): Promise<AnswerOf<typeof matrixQuestion>> {
  const { subject, namespace } = parameters;
  const view = await viewpoint.cluster(parameters.cluster);
  const moment = await view.moment(parameters.at, namespace ?? (subject && ANY_NAMESPACE));
  const { snapshot } = moment;
  const defaults = new Defaults(worldOf(view, snapshot));
  const matrix = subject
    ? await ofSubject(view, moment, defaults, subject, parameters)
    : ofNamespace(moment, defaults, namespace);
  const page = pageOf(matrix.rows, parameters);
  const missing = reportUnresolved(matrix.unresolved, moment.limits.length === 0);
  return {
    summary: sentenceAt(moment, matrix.finding),
    evidence: toEvidence(moment.limits, [
      ...matrix.notes,
      ...missingNamespaceNotes(moment, namespace),
      ...missing.notes,
    ]),
    ...page,
    items: page.items.map((row) => ({
      ...row,
      cells: row.cells().map((cell) => ({
        ...cell,
        grants: cell.grants.map(({ rule, ...link }) => (rule ? withSources(snapshot, { ...link, rule }) : link)),
      })),
    })),
    ...momentFields(view, moment),
    subject,
    columns: matrix.columns,
    builtIn: matrix.rows.filter(({ builtIn }) => builtIn).length,
    unresolved: missing.unresolved,
  };
}
