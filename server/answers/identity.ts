import { formatInstant } from '@/domain/history/time';
import type { Subject } from '@/domain/rbac/subjects';
import { allOf, plural } from '@/domain/wording';
import type { ClusterView, Moment } from '@/server/access/cluster-view';

/** Sentences shorten a service account to NAMESPACE/NAME, which is also a valid name for a user. */
const ACCOUNT_SHORTHAND = /^[a-z0-9-]+\/[a-z0-9.-]+$/;

/** A subject with its implicit groups, the given ones, and those that its requests in the audit log carried. */
export async function askedIdentity(
  view: ClusterView,
  { snapshot, at }: Moment,
  subject: Subject,
  given: readonly string[] = [],
) {
  const known = snapshot.identityOf(subject, given);
  const seen = subject.kind === 'User' ? await view.audit.groupsOf(subject.name, at) : [];
  // Where the cluster stores a group, its members are known for every time, and the log only echoes them.
  const added = seen.filter(({ group }) => !known.groups.includes(group) && !snapshot.membersOf(group));
  const names = added.map(({ group }) => group);
  const lastSeen = Math.max(...added.map(({ last }) => last));
  const notes =
    added.length > 0
      ? [
          `The ${plural(added.length, 'group', 'groups')} ${allOf(names, 10)} ${plural(added.length, 'comes', 'come')} from this user’s requests in the audit log, the last at ${formatInstant(lastSeen)}.`,
        ]
      : [];
  if (subject.kind === 'User' && seen.length === 0 && ACCOUNT_SHORTHAND.test(subject.name)) {
    notes.push(`${subject.name} is read as a user. For the service account, write ServiceAccount/${subject.name}.`);
  }
  return { identity: { ...known, groups: [...known.groups, ...names] }, isInLog: seen.length > 0, notes };
}
