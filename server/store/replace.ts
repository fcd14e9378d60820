import { chunks } from '@/domain/collections';
import { HEAD_COLUMNS } from './append';
import { ROWS_PER_STATEMENT, type Write } from './store';

/** Takes back derived revisions that later evidence has overtaken, and points each name at its latest remaining one. */
export async function removeRevisions({ db, log }: Write, cluster: string, seqs: readonly number[]): Promise<void> {
  for (const chunk of chunks(seqs, ROWS_PER_STATEMENT)) {
    await db.deleteFrom('revisions').where('cluster', '=', cluster).where('seq', 'in', chunk).execute();
    const orphans = await db
      .deleteFrom('heads')
      .where('cluster', '=', cluster)
      .where('seq', 'in', chunk)
      .returning(['kind', 'namespace', 'name'])
      .execute();
    for (const { kind, namespace, name } of orphans) {
      const latest = db
        .selectFrom('revisions')
        .select(HEAD_COLUMNS)
        .where((eb) => eb.and({ cluster, kind, namespace, name }))
        .orderBy('at', 'desc')
        .orderBy('seq', 'desc')
        .limit(1);
      await db.insertInto('heads').columns(HEAD_COLUMNS).expression(latest).execute();
    }
  }
  if (seqs.length > 0) log.generation++;
}
