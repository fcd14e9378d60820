import type { ColumnDataType, Kysely } from 'kysely';

export async function addKeptWindow({ schema }: Kysely<unknown>): Promise<void> {
  const columns: Record<string, ColumnDataType> = {
    kept_since: 'double precision',
    kept_until: 'double precision',
    pruned_seq: 'bigint',
    export_id: 'text',
  };
  for (const [name, type] of Object.entries(columns))
    await schema.alterTable('clusters').addColumn(name, type).execute();
}
