import { accessSync, closeSync, constants, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Dialect, SqliteDialect, type SqliteStatement } from 'kysely';
import Libsql from 'libsql';
import { LRUCache } from 'lru-cache';

export const IN_MEMORY = ':memory:';

/** How long a write waits for another process on the same file. */
const BUSY_TIMEOUT_MS = 10_000;

/** libsql aborts the whole process when it is given a boolean or an object to bind. */
function checked(parameters: readonly unknown[]): unknown[] {
  for (const value of parameters) {
    if (value !== null && typeof value !== 'string' && typeof value !== 'number') {
      throw new TypeError(`SQLite cannot bind a value of type ${typeof value}`);
    }
  }
  return parameters as unknown[];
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

export function sqliteDialect(file: string): Dialect {
  if (file !== IN_MEMORY) createPrivately(file);
  const connection = new Libsql(file);
  connection.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS}`);
  const statements = new LRUCache<string, SqliteStatement>({
    max: 200,
    memoMethod(sql) {
      // A deferred transaction fails at once, rather than waiting, if another process writes before it does.
      const statement = connection.prepare(sql === 'begin' ? 'begin immediate' : sql);
      return {
        reader: statement.reader,
        all: (parameters) => statement.all(checked(parameters)),
        run: (parameters) => statement.run(checked(parameters)),
        iterate: (parameters) => statement.iterate(checked(parameters)),
      };
    },
  });
  return new SqliteDialect({
    database: {
      close: () => void connection.close(),
      prepare: (sql) => statements.memo(sql),
      get inTransaction() {
        return connection.inTransaction;
      },
    },
  });
}
