import { groupBy, unique, uniqueBy } from '@/domain/collections';
import { toEvidence } from '@/domain/history/evidence';
import type { AnswerOf, ParametersOf } from '@/domain/questions/question';
import type { whoCanQuestion } from '@/domain/questions/who-can';
import { compareSubjects, type Holder, whoCan } from '@/domain/rbac/authorizer';
import { grantKey } from '@/domain/rbac/grants';
import type { Permission } from '@/domain/rbac/permission';
import type { Snapshot } from '@/domain/rbac/snapshot';
import { isBuiltInSubject, subjectKey } from '@/domain/rbac/subjects';
import { count } from '@/domain/wording';
import type { Viewpoint } from '@/server/access/viewpoint';
import { reportUnresolved, withSources } from './grants';
import { canOrCould, isPartlyBlind, momentFields, sentenceAt } from './moment';
import { pageOf } from './paging';
import { askedPermission } from './permission';

type VerbHolder = Holder & { verbs: string[] };

function mergeVerbs(holdings: VerbHolder[]): VerbHolder {
  const unlimited = holdings.filter(({ onlyNames }) => !onlyNames);
  return {
    subject: (holdings[0] as VerbHolder).subject,
    grants: uniqueBy(
      holdings.flatMap(({ grants }) => grants),
      grantKey,
    ),
    verbs: (unlimited.length > 0 ? unlimited : holdings).flatMap(({ verbs }) => verbs),
    onlyNames: unlimited.length > 0 ? undefined : unique(holdings.flatMap(({ onlyNames }) => onlyNames ?? [])).sort(),
  };
}

/** Everyone who holds any of the verbs. */
export function holdersOf(snapshot: Snapshot, { requests }: Permission) {
  const perVerb = requests.map((request) => ({ verbs: [request.verb], ...whoCan(snapshot, request) }));
  const holdings = perVerb.flatMap(({ verbs, holders }) =>
    holders.map((holder): VerbHolder => Object.assign(holder, { verbs })),
  );
  const holders =
    perVerb.length === 1
      ? holdings
      : [...groupBy(holdings, ({ subject }) => subjectKey(subject)).values()]
          .map(mergeVerbs)
          .sort((a, b) => compareSubjects(a.subject, b.subject));
  return { holders, unresolved: perVerb.flatMap(({ unresolved }) => unresolved) };
}

export async function answerWhoCan(
  viewpoint: Viewpoint,
  parameters: ParametersOf<typeof whoCanQuestion>,
): Promise<AnswerOf<typeof whoCanQuestion>> {
  const view = await viewpoint.cluster(parameters.cluster);
  const { permission, moment, notes } = await askedPermission(view, parameters);
  const { snapshot } = moment;
  const found = moment.isRecorded ? holdersOf(snapshot, permission) : { holders: [], unresolved: [] };
  const byOrigin = groupBy(found.holders, ({ subject }) => isBuiltInSubject(subject));
  const builtIn = byOrigin.get(true) ?? [];
  const page = pageOf([...(byOrigin.get(false) ?? []), ...builtIn], parameters);
  const missing = reportUnresolved(found.unresolved, moment.limits.length === 0);

  const limited = found.holders.filter(({ onlyNames }) => onlyNames).length;
  const asides = [
    builtIn.length > 0 && `${builtIn.length} built in`,
    limited > 0 && `${limited} only for certain names`,
  ].filter(Boolean);
  const subjects = `${isPartlyBlind(moment) ? 'at least ' : ''}${count(page.total, 'subject')}${asides.length > 0 ? ` (${asides.join(', ')})` : ''}`;
  return {
    summary: sentenceAt(moment, `${subjects} ${canOrCould(moment)} ${permission.describe()}`),
    evidence: toEvidence(moment.limits, [...notes, ...missing.notes]),
    ...page,
    items: page.items.map((holder) => ({
      ...holder,
      grants: holder.grants.map((grant) => withSources(snapshot, grant)),
      members: holder.subject.kind === 'Group' ? snapshot.membersOf(holder.subject.name) : undefined,
      builtIn: isBuiltInSubject(holder.subject),
    })),
    ...momentFields(view, moment),
    permission: permission.fields,
    builtIn: builtIn.length,
    unresolved: missing.unresolved,
  };
}
