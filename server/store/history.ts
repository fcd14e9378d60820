import { type SqlBool, sql } from 'kysely';
import { chunks } from '@/domain/collections';
import type { Revision } from '@/domain/history/revision';
import type { Instant } from '@/domain/history/time';
import { type ObjectRef, objectRef } from '@/domain/rbac/objects';
import { mayBeShortened } from './indexable';
import { type RevisionFilter, selectRevisions } from './revision-filter';
import { toRevisions } from './revision-rows';
import type { RevisionRow } from './schema';
import { type Reader, ROWS_PER_STATEMENT } from './store';

const countAll = sql<number>`count(*)`;

/** Newest first. */
export async function listRevisions(reader: Reader, filter: RevisionFilter, limit: number): Promise<Revision[]> {
  const query = selectRevisions(reader.db, filter).selectAll().orderBy('at', 'desc').orderBy('seq', 'desc');
  return toRevisions(reader, await query.limit(limit).execute());
}

export async function firstRevision(reader: Reader, filter: RevisionFilter): Promise<Revision | undefined> {
  const rows = await selectRevisions(reader.db, filter).selectAll().orderBy('at').orderBy('seq').limit(1).execute();
  return (await toRevisions(reader, rows))[0];
}

/** Changes that may or may not have happened yet at `at`, because only their window is known. */
export async function countUndecided(
  { db }: Reader,
  filter: RevisionFilter,
  at: Instant,
  namespaces?: readonly string[],
) {
  const { total } = await selectRevisions(db, filter)
    .where(sql<SqlBool>`not_before is not null`)
    .where('at', '>', at)
    .where('not_before', '<', at)
    .$if(namespaces !== undefined, (query) =>
      query.where(sql<string>`namespace || ''`, 'in', ['', ...(namespaces ?? [])]),
    )
    .select(countAll.as('total'))
    .executeTakeFirstOrThrow();
  return total;
}

export async function busiestObjects({ db }: Reader, filter: RevisionFilter, limit: number) {
  const rows = await selectRevisions(db, filter)
    .select(['kind', 'namespace', 'name', countAll.as('changes'), sql<number>`max(at)`.as('last')])
    .groupBy(['name', 'namespace', 'kind'])
    .orderBy('changes', 'desc')
    .orderBy('last', 'desc')
    .limit(limit)
    .execute();
  return rows.map(({ kind, namespace, name, changes, last }) => ({
    ref: objectRef(kind, name, namespace),
    changes,
    last,
  }));
}

/** One revision for each content that an object has had with any of these strings in it. */
export async function revisionsMentioning(reader: Reader, filter: RevisionFilter, strings: readonly string[]) {
  const patterns = strings.map((text) => `%${JSON.stringify(text).replace(/[%_!]/g, '!$&')}%`);
  const bodies = reader.db
    .selectFrom('bodies')
    .select('hash')
    .where((eb) => eb.or(patterns.map((pattern) => sql<SqlBool>`json like ${pattern} escape '!'`)));
  const examples = selectRevisions(reader.db, filter)
    .where('content_hash', 'in', bodies)
    .select(sql<number>`min(seq)`.as('seq'))
    .groupBy(['kind', 'namespace', 'name', 'content_hash']);
  return toRevisions(
    reader,
    await reader.db.selectFrom('revisions').selectAll().where('seq', 'in', examples).execute(),
  );
}

interface EarlierState {
  ref: ObjectRef;
  /** Absent where the name had no revision yet. */
  revision?: Revision;
}

/**
 * For each name that was written after `at`, its revision at that time. Laid over the present, this gives the past,
 * at a cost that depends on how many names changed, not on how often. `namespaces` adds to the cluster scope.
 */
export async function statesBefore(reader: Reader, cluster: string, at: Instant, namespaces?: readonly string[]) {
  const rows = await reader.db
    .selectFrom('heads')
    .where('heads.cluster', '=', cluster)
    .where('heads.at', '>', at)
    .$if(namespaces !== undefined, (query) => query.where('heads.namespace', 'in', ['', ...(namespaces ?? [])]))
    .leftJoin('revisions', (join) =>
      join.on('revisions.seq', '=', (eb) =>
        eb
          .selectFrom('revisions as earlier')
          .select('earlier.seq')
          .whereRef('earlier.cluster', '=', 'heads.cluster')
          .whereRef('earlier.kind', '=', 'heads.kind')
          .whereRef('earlier.namespace', '=', 'heads.namespace')
          .whereRef('earlier.name', '=', 'heads.name')
          .where('earlier.at', '<=', at)
          .orderBy('earlier.at', 'desc')
          .orderBy('earlier.seq', 'desc')
          .limit(1),
      ),
    )
    .selectAll('revisions')
    .select(['heads.kind as head_kind', 'heads.namespace as head_namespace', 'heads.name as head_name'])
    .select('heads.seq as head_seq')
    .execute();
  const existed = await toRevisions(reader, rows.filter((row) => row.seq !== null) as RevisionRow[]);
  const states: EarlierState[] = existed.map((revision) => ({ ref: revision.ref, revision }));
  for (const { seq, head_kind, head_namespace, head_name, head_seq } of rows) {
    if (seq !== null) continue;
    const [head] = mayBeShortened(head_name) ? await revisionsStoredAfter(reader, head_seq - 1, head_seq, 1) : [];
    states.push({ ref: head?.ref ?? objectRef(head_kind, head_name, head_namespace) });
  }
  return states;
}

/** In the order of storing, over all clusters. */
export async function revisionsStoredAfter(reader: Reader, after: number, upTo: number, limit: number) {
  const query = reader.db.selectFrom('revisions').selectAll().where('seq', '>', after).where('seq', '<=', upTo);
  return toRevisions(reader, await query.orderBy('seq').limit(limit).execute());
}

/** The latest revision of every name in every cluster, in batches. */
export async function* allHeads(reader: Reader): AsyncGenerator<Revision[]> {
  const heads = await reader.db.selectFrom('heads').select('seq').orderBy('seq').execute();
  for (const chunk of chunks(heads, ROWS_PER_STATEMENT)) {
    const seqs = chunk.map(({ seq }) => seq);
    yield toRevisions(reader, await reader.db.selectFrom('revisions').selectAll().where('seq', 'in', seqs).execute());
  }
}
