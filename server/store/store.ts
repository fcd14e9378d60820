import { Kysely, sql, type Transaction } from 'kysely';
import { messageOf, Problem } from '@/domain/problem';
import { Bodies } from './bodies';
import { migrate, UnknownFormat } from './migrate';
import type { Database, LogRow, Schema } from './schema';
import { sqliteDialect } from './sqlite';

/** What a read needs. A Store is one, and so is a Write, which sees its own changes. */
export interface Reader {
  db: Database;
  bodies: Bodies;
}

/** One transaction, holding the log's lock. Read through it, not through the Store, which would wait for it. */
export interface Write extends Reader {
  db: Transaction<Schema>;
  /** Stored on commit: add to a counter to tell readers. */
  log: LogRow;
}

export class Store implements Reader {
  readonly bodies = new Bodies();
  readonly #commitListeners = new Set<() => void>();

  private constructor(readonly db: Kysely<Schema>) {}

  static async open(location: string): Promise<Store> {
    let db: Kysely<Schema> | undefined;
    try {
      db = new Kysely<Schema>({ dialect: sqliteDialect(location) });
      await migrate(db);
      // After the format check, since these write to the file. NORMAL survives any crash of the process.
      await sql`pragma journal_mode = wal`.execute(db);
      await sql`pragma synchronous = normal`.execute(db);
      return new Store(db);
    } catch (error) {
      await db?.destroy();
      const remedy =
        error instanceof UnknownFormat ? '' : '. Check the path and its permissions, or choose another with --db.';
      throw new Problem(500, 'Database unusable', `Cannot use the database ${location}: ${messageOf(error)}${remedy}`);
    }
  }

  async write<Result>(work: (write: Write) => Promise<Result>): Promise<Result> {
    const result = await this.db.transaction().execute(async (db) => {
      const found = await db
        .updateTable('log')
        .set((eb) => ({ seq: eb.ref('seq') }))
        .returningAll()
        .executeTakeFirstOrThrow();
      const log = { ...found };
      const value = await work({ db, bodies: this.bodies, log });
      await db.updateTable('log').set(log).execute();
      return value;
    });
    for (const listener of this.#commitListeners) listener();
    return result;
  }

  /** Only this process's commits are announced. The Tail polls for those of others. */
  onCommit(listener: () => void): void {
    this.#commitListeners.add(listener);
  }

  position(): Promise<LogRow> {
    return this.db.selectFrom('log').selectAll().executeTakeFirstOrThrow();
  }

  close(): Promise<void> {
    return this.db.destroy();
  }
}

/** Keeps a statement of the widest table well below the bound parameters that either database allows. */
export const ROWS_PER_STATEMENT = 500;
