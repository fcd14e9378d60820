import { type Act, activityOf } from '@/domain/history/activity';
import type { Attribution } from '@/domain/history/attribution';
import type { AuditRefusal, AuditWindow, RecordedGroup, UseTally } from '@/domain/history/audit-records';
import { type ClusterRecord, coveredIntervals } from '@/domain/history/cluster-record';
import { contains } from '@/domain/history/coverage';
import type { Revision } from '@/domain/history/revision';
import type { Instant } from '@/domain/history/time';
import { type Sight, sees } from '@/domain/rbac/sight';
import { readAuthors } from '@/server/store/audit/authors';
import { busyNames, type NameFilter, startOfLatest } from '@/server/store/audit/busy-names';
import { readSpans, type Span } from '@/server/store/audit/records';
import { groupRefusals, listRefusals, type RefusalFilter } from '@/server/store/audit/refusals';
import { listGroups, listUses, type UseFilter } from '@/server/store/audit/uses';
import type { Reader } from '@/server/store/store';

type Names = Omit<NameFilter, 'cluster' | 'sight'>;

/** A write just outside a span can explain a revision inside it. */
const EDGE = 10_000;

/** What one viewer may see of a cluster's audit log. Without the permission, it is as if there were none. */
export class AuditView {
  constructor(
    private readonly reader: Reader,
    private readonly record: ClusterRecord,
    private readonly sight: Sight,
  ) {}

  /** Undefined without a log, or without the permission; `sight.audit` tells which. */
  get window(): AuditWindow | undefined {
    return this.sight.audit ? this.record.audit : undefined;
  }

  /** Newest first. */
  refusals(filter: RefusalFilter, limit: number): Promise<AuditRefusal[]> {
    return listRefusals(this.reader, this.record.name, this.sight, filter, limit);
  }

  refusalGroups(filter: RefusalFilter, page: { limit: number; offset?: number }) {
    return groupRefusals(this.reader, this.record.name, this.sight, filter, page);
  }

  uses(filter: UseFilter): Promise<UseTally[]> {
    return listUses(this.reader, this.record.name, this.sight, filter);
  }

  /** The groups that a user's requests carried around `at`. One that later requests lack has been left. */
  async groupsOf(user: string, at: Instant = Infinity): Promise<RecordedGroup[]> {
    const seen = this.window ? await listGroups(this.reader, this.record.name, { user }) : [];
    const first = Math.min(...seen.map((group) => group.first));
    const nearest = Math.max(first, Math.min(at, Math.max(...seen.map(({ last }) => last))));
    return seen.filter((group) => group.first <= nearest && nearest <= group.last);
  }

  /** Every user whose requests ever carried the group. Service accounts are left out: their names tell their groups. */
  async membersOf(group: string): Promise<RecordedGroup[]> {
    return this.window ? listGroups(this.reader, this.record.name, { group }) : [];
  }

  /** Who made each revision, by seq, where the log tells. */
  async authors(revisions: readonly Revision[]): Promise<Map<number, Attribution>> {
    const visible = this.window ? revisions.filter(({ ref, at }) => sees(this.sight, ref, at)) : [];
    return readAuthors(this.reader, this.record.name, visible);
  }

  busyNames(names: Names, least: number) {
    return busyNames(this.reader, { ...names, cluster: this.record.name, sight: this.sight }, least);
  }

  startOfLatest(names: Names, most: number) {
    return startOfLatest(this.reader, { ...names, cluster: this.record.name, sight: this.sight }, most);
  }

  /** Every write in each span, oldest first, from the log and the watch together. */
  async activity(spans: readonly Span[]): Promise<Act<Revision>[][]> {
    const padded = spans.map(({ ref, since, until }) => ({ ref, since: since - EDGE, until: until + EDGE }));
    const records = await readSpans(this.reader, this.record.name, padded);
    return spans.map((span, index) => {
      const { revisions = [], writes = [] } = records[index] ?? {};
      const watched = coveredIntervals(this.record, span.ref.kind, Date.now());
      return activityOf(revisions, this.window ? writes : [], watched).filter(
        ({ at }) => contains(span, at) && sees(this.sight, span.ref, at),
      );
    });
  }
}
