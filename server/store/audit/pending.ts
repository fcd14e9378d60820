import { type SqlBool, sql } from 'kysely';
import type { Interval } from '@/domain/history/coverage';
import type { Instant } from '@/domain/history/time';
import type { Kind } from '@/domain/rbac/kinds';
import { objectRef } from '@/domain/rbac/objects';
import type { Reader, Write } from '../store';
import type { Span } from './records';

// A literal, so that the partial index applies.
const isPending = sql<SqlBool>`pending = 1`;

/** The kinds with bodies that history has not been rebuilt from, each with the time of its oldest. */
export const pendingKinds = ({ db }: Reader, cluster: string) =>
  db
    .selectFrom('audit_writes')
    .select((eb) => ['kind', eb.fn.min('at').as('since')])
    .where('cluster', '=', cluster)
    .where(isPending)
    .groupBy('kind')
    .execute();

/** For when the revisions around the log's bodies have changed. */
export async function markAllPending({ db }: Write, cluster: string): Promise<void> {
  await db
    .updateTable('audit_writes')
    .set({ pending: 1 })
    .where((eb) => eb.and({ cluster, succeeded: 1, has_bodies: 1, pending: 0 }))
    .where('name', '!=', '')
    .execute();
}

export async function markDone({ db }: Write, cluster: string, kind: Kind, { since, until }: Interval) {
  await db
    .updateTable('audit_writes')
    .set({ pending: 0 })
    .where((eb) =>
      eb
        .and({ cluster, kind })
        .and(isPending)
        .and(eb.between('at', since, until)),
    )
    .execute();
}

/** Marks some names' pending writes up to `until` as done. Each span reaches back one write, to compare the first with. */
export async function takePending({ db }: Write, cluster: string, kind: Kind, until: Instant, limit: number) {
  const ofKind = db.selectFrom('audit_writes').where((eb) => eb.and({ cluster, kind }));
  const names = await ofKind
    .select((eb) => ['namespace', 'name', eb.fn.min('at').as('since')])
    .where(isPending)
    .where('at', '<=', until)
    .groupBy(['namespace', 'name'])
    .limit(limit)
    .execute();
  const spans: Span[] = [];
  for (const { namespace, name, since } of names) {
    const before = await ofKind
      .select('at')
      .where((eb) => eb.and({ namespace, name, succeeded: 1 }))
      .where('at', '<', since)
      .orderBy('at', 'desc')
      .limit(1)
      .executeTakeFirst();
    await db
      .updateTable('audit_writes')
      .set({ pending: 0 })
      .where((eb) => eb.and({ cluster, kind, namespace, name }).and(eb.between('at', since, until)))
      .execute();
    spans.push({ ref: objectRef(kind, name, namespace), since: before?.at ?? -Infinity, until: Infinity });
  }
  return spans;
}
