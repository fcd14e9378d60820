import type { Reader, Write } from './store';

export async function readLogPosition({ db }: Reader, cluster: string, firstLineHash: string): Promise<number> {
  const row = await db
    .selectFrom('followed_logs')
    .select('position')
    .where('cluster', '=', cluster)
    .where('first_line_hash', '=', firstLineHash)
    .executeTakeFirst();
  return row?.position ?? 0;
}

export async function saveLogPosition({ db }: Write, cluster: string, firstLineHash: string, position: number) {
  await db
    .insertInto('followed_logs')
    .values({ cluster, first_line_hash: firstLineHash, position })
    .onConflict((conflict) => conflict.columns(['cluster', 'first_line_hash']).doUpdateSet({ position }))
    .execute();
}
