import { accessSync, closeSync, constants, mkdirSync, openSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Dialect, SqliteDialect, type SqliteStatement, sql } from 'kysely';
import Libsql from 'libsql';
import { LRUCache } from 'lru-cache';
import { codeOf, damaged, type Engine, withoutNul } from './engine';

export const IN_MEMORY = ':memory:';

/** A wait for another process blocks this one entirely. Reads seldom wait, and a write is retried between other work. */
const BUSY_TIMEOUT_MS = { read: 10_000, write: 20 };
/** Checking a file this large takes about a second. In a larger one, damage shows when the page is read. */
const LARGEST_CHECKED_BYTES = 256 * 2 ** 20;

/** With the default of 2 MiB, a large transaction writes the same index pages out again and again. */
const PAGE_CACHE_KIB = 24 * 1024;

/** 16 MB. A checkpoint waits for the disk, and with the default of 4 MB each large transaction ends in one. */
const CHECKPOINT_PAGES = 4000;

/** libsql aborts the whole process when it is given a boolean or an object to bind. */
function checked(parameters: readonly unknown[]): unknown[] {
  return parameters.map((value) => {
    if (typeof value === 'string') return withoutNul(value);
    if (value === null || typeof value === 'number') return value;
    throw new TypeError(`SQLite cannot bind a value of type ${typeof value}`);
  });
}

/** The history names everyone with access, so only its owner may read the file. */
function createPrivately(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  accessSync(dirname(file), constants.W_OK);
  try {
    closeSync(openSync(file, 'wx', 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    accessSync(file, constants.R_OK | constants.W_OK);
  }
}

function sqliteDialect(file: string): Dialect {
  if (file !== IN_MEMORY) createPrivately(file);
  const connection = new Libsql(file);
  connection.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS.read}; pragma case_sensitive_like = on`);
  // A deferred transaction fails halfway if another process writes before it does.
  const begin = () => {
    try {
      connection.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS.write}; begin immediate`);
    } finally {
      connection.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS.read}`);
    }
    return { changes: 0, lastInsertRowid: 0 };
  };
  const statements = new LRUCache<string, SqliteStatement>({
    max: 200,
    memoMethod(text) {
      const statement = connection.prepare(withoutNul(text));
      return {
        reader: statement.reader,
        all: (parameters) => statement.all(checked(parameters)),
        run: text === 'begin' ? begin : (parameters) => statement.run(checked(parameters)),
        iterate: (parameters) => statement.iterate(checked(parameters)),
      };
    },
  });
  return new SqliteDialect({
    database: {
      close: () => void connection.close(),
      prepare: (text) => statements.memo(text),
      get inTransaction() {
        return connection.inTransaction;
      },
    },
  });
}

export const sqliteEngine = (file: string): Engine => ({
  dialect: sqliteDialect(file),
  remedy: 'Check the path, its permissions and the free space there, or choose another with --db.',
  beginSnapshot: 'begin deferred',
  tables: async (db) => (await db.introspection.getTables()).map(({ name }) => name),
  async inspect(db) {
    if (file === IN_MEMORY || statSync(file).size > LARGEST_CHECKED_BYTES) return;
    const [row] = (await sql<{ quick_check: string }>`pragma quick_check(1)`.execute(db)).rows;
    if (row?.quick_check !== 'ok') throw damaged(`${row?.quick_check.split('\n').at(-1)}`);
  },
  // NORMAL survives any crash of the process.
  async configure(db) {
    await sql`pragma journal_mode = wal`.execute(db);
    await sql`pragma synchronous = normal`.execute(db);
    await sql.raw(`pragma wal_autocheckpoint = ${CHECKPOINT_PAGES}`).execute(db);
    await sql.raw(`pragma cache_size = -${PAGE_CACHE_KIB}`).execute(db);
  },
  isBusy: (error) => codeOf(error).startsWith('SQLITE_BUSY'),
});
