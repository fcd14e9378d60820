import type { Dialect } from 'kysely';
import type { Database } from './schema';

/** All that differs between SQLite and PostgreSQL. Queries and migrations are the same for both. */
export interface Engine {
  dialect: Dialect;
  /** What to tell someone whose database cannot be opened. */
  remedy: string;
  /** The statement that starts a read-only transaction over one unchanging state. */
  beginSnapshot: string;
  /** SQL for the time in milliseconds, where the database has a clock other than this process's. */
  clock?: string;
  tables(db: Database): Promise<string[]>;
  /** Throws UnusableDatabase. Writes nothing. */
  inspect(db: Database): Promise<void>;
  /** Keeps other processes from migrating until the transaction ends. */
  lockMigrations?(transaction: Database): Promise<void>;
  /** Runs once the database is known to be Rolecall's. */
  configure?(db: Database): Promise<void>;
  /** Whether a transaction failed only because another process holds its lock. */
  isBusy(error: unknown): boolean;
  /** Frees the lock of a process that froze while it held it. */
  evictStalled?(db: Database): Promise<void>;
}

/** Its message includes the remedy. */
export class UnusableDatabase extends Error {}

export const damaged = (sign: string) =>
  new UnusableDatabase(
    `it is damaged (${sign}). Restore it from a backup, or give --db a new database and import your last export there.`,
  );

/** PostgreSQL refuses NUL in text and SQLite cuts the text there, so both get the symbol for it. JSON escapes its own. */
export const withoutNul = (text: string) => (text.includes('\0') ? text.replaceAll('\0', '␀') : text);

export const codeOf = (error: unknown) => String((error as { code?: unknown } | undefined)?.code);
