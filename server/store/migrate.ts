import { type Kysely, sql } from 'kysely';
import { createRecord } from './migrations/001-record';
import { createAudit } from './migrations/002-audit';
import { createFileTables } from './migrations/003-files';
import type { Schema } from './schema';

/** The format version of a database is the number of these that it has had. Never edit a released one. */
const MIGRATIONS: ((db: Kysely<unknown>) => Promise<void>)[] = [createRecord, createAudit, createFileTables];

async function formatOf(db: Kysely<unknown>): Promise<number> {
  const { rows } = await sql<{ version: number | null }>`select max(version) as version from rolecall_format`.execute(
    db,
  );
  return rows[0]?.version ?? 0;
}

export class UnknownFormat extends Error {}

/** Brings the database up to date in one transaction, so a failure leaves it as it was. */
export async function migrate(database: Kysely<Schema>): Promise<void> {
  const db = database as Kysely<unknown>;
  const tables = (await db.introspection.getTables()).map(({ name }) => name);
  if (tables.length > 0 && !tables.includes('rolecall_format')) {
    throw new UnknownFormat('it holds another program’s tables. Give --db a new file or an empty database.');
  }
  const format = tables.length > 0 ? await formatOf(db) : 0;
  if (format > MIGRATIONS.length) {
    throw new UnknownFormat(
      `it has format ${format}, and this release reads up to ${MIGRATIONS.length}. Upgrade Rolecall.`,
    );
  }
  if (format === MIGRATIONS.length) return;
  await db.transaction().execute(async (transaction) => {
    await sql`create table if not exists rolecall_format (version integer primary key)`.execute(transaction);
    // Another process may have got there first.
    for (let version = await formatOf(transaction); version < MIGRATIONS.length; version++) {
      await MIGRATIONS[version]?.(transaction);
      await sql`insert into rolecall_format (version) values (${version + 1})`.execute(transaction);
    }
  });
}
