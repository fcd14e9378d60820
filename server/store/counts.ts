import { sql } from 'kysely';
import { LRUCache } from 'lru-cache';
import { getOrAdd } from '@/domain/collections';
import type { Interval } from '@/domain/history/coverage';
import type { ChangeType } from '@/domain/history/revision';
import { seesEveryObject } from '@/domain/rbac/sight';
import { type RevisionFilter, selectRevisions } from './revision-filter';
import type { Database } from './schema';
import type { Reader } from './store';

/** Counting fewer rows than this takes about a millisecond. */
const WORTH_REMEMBERING = 10_000;

interface Counted {
  seq: number;
  generation: number;
  total: number;
  slices?: { width: number; slices: RevisionSlice[] };
}

const remembered = new WeakMap<Database, LRUCache<string, Counted>>();

const countAll = sql<number>`count(*)`;

async function countRows(db: Database, filter: RevisionFilter, upTo?: number): Promise<number> {
  const { total } = await selectRevisions(db, filter)
    .$if(upTo !== undefined, (query) => query.where(sql`seq + 0`, '<=', upTo))
    .select(countAll.as('total'))
    .executeTakeFirstOrThrow();
  return total;
}

/** Revisions are only appended within a generation, so a large count is brought up to date from the new rows alone. */
async function count(db: Database, filter: RevisionFilter): Promise<Counted> {
  const { seq, generation } = await db.selectFrom('log').selectAll().executeTakeFirstOrThrow();
  const counts = getOrAdd(remembered, db, () => new LRUCache<string, Counted>({ max: 100 }));
  const { before, sight } = filter;
  const key = seesEveryObject(sight) && JSON.stringify({ ...filter, before: before && [before.at, before.seq] });
  const known = key ? counts.get(key) : undefined;
  let counted: Counted;
  if (known?.generation === generation && seq >= known.seq && seq - known.seq < known.total / 10) {
    const added = await countRows(db, { ...filter, stored: { after: known.seq, upTo: seq } });
    counted = { seq, generation, total: known.total + added, slices: added === 0 ? known.slices : undefined };
  } else counted = { seq, generation, total: await countRows(db, filter, seq) };
  if (key && counted.total >= WORTH_REMEMBERING) counts.set(key, counted);
  return counted;
}

export const countRevisions = async ({ db }: Reader, filter: RevisionFilter) => (await count(db, filter)).total;

export interface RevisionSlice extends Interval {
  manager?: string;
  type: ChangeType;
  count: number;
}

/** Revisions counted per manager, per type and per `width` milliseconds. */
export async function sliceRevisions({ db }: Reader, filter: RevisionFilter, width: number): Promise<RevisionSlice[]> {
  const counted = await count(db, filter);
  if (counted.slices?.width === width) return counted.slices.slices;
  const rows = await selectRevisions(db, filter)
    .select([
      'manager',
      'type',
      countAll.as('count'),
      sql<number>`min(at)`.as('since'),
      sql<number>`max(at)`.as('until'),
    ])
    .groupBy(['manager', 'type', sql`floor(at / ${sql.lit(width)})`])
    .orderBy('since')
    .execute();
  counted.slices = {
    width,
    slices: rows.map(({ manager, ...slice }) => ({ manager: manager ?? undefined, ...slice })),
  };
  return counted.slices.slices;
}
