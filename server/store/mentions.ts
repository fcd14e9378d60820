import { setImmediate } from 'node:timers/promises';
import { type SqlBool, sql } from 'kysely';
import { getOrAdd } from '@/domain/collections';
import type { Revision } from '@/domain/history/revision';
import { refKey } from '@/domain/rbac/objects';
import { revisionsBySeq } from './history';
import { literals, type RevisionFilter, selectRevisions } from './revision-filter';
import type { Reader } from './store';

// No index covers content, and SQLite blocks the process while it scans. So both tables are read a part at a time.
const SEQS_PER_SCAN = 50_000;
const HASH_STARTS = [...'-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz'];

async function hashesMentioning({ db }: Reader, strings: readonly string[]): Promise<string[]> {
  const patterns = strings.map((text) => `%${JSON.stringify(text).replace(/[%_!]/g, '!$&')}%`);
  const hashes: string[] = [];
  for (const start of HASH_STARTS) {
    const rows = await db
      .selectFrom('bodies')
      .select('hash')
      .where('hash', '>=', start)
      .where('hash', '<', `${start}~`)
      .where((eb) => eb.or(patterns.map((pattern) => sql<SqlBool>`json like ${pattern} escape '!'`)))
      .execute();
    for (const { hash } of rows) hashes.push(hash);
    await setImmediate();
  }
  return hashes;
}

/** One revision for each content that an object has had with any of these strings in it. */
export async function revisionsMentioning(reader: Reader, filter: RevisionFilter, strings: readonly string[]) {
  const { seq: end } = await reader.db.selectFrom('log').select('seq').executeTakeFirstOrThrow();
  const hashes = await hashesMentioning(reader, strings);
  const firstSeqs = new Map<string, number>();
  for (let after = 0; after < end && hashes.length > 0; after += SEQS_PER_SCAN) {
    const rows = await selectRevisions(reader.db, { ...filter, stored: { after, upTo: after + SEQS_PER_SCAN } })
      .where(sql<SqlBool>`content_hash in (${literals(hashes)})`)
      .select(['kind', 'namespace', 'name', 'content_hash', sql<number>`min(seq)`.as('seq')])
      .groupBy(['kind', 'namespace', 'name', 'content_hash'])
      .execute();
    for (const row of rows) getOrAdd(firstSeqs, `${row.content_hash}/${refKey(row)}`, () => row.seq);
    await setImmediate();
  }
  const revisions: Revision[] = [];
  for await (const batch of revisionsBySeq(reader, [...firstSeqs.values()])) revisions.push(...batch);
  return revisions;
}
