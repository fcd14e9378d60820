import type { ColumnDefinitionBuilder, Kysely } from 'kysely';

const required = (column: ColumnDefinitionBuilder) => column.notNull();

export async function createFileTables({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('dumps')
    .addColumn('cluster', 'text', required)
    .addColumn('id', 'text', required)
    .addColumn('facts', 'text', required)
    .addColumn('members', 'text', required)
    .addColumn('at', 'double precision')
    .addColumn('scope', 'text')
    .addPrimaryKeyConstraint('dumps_key', ['cluster', 'id'])
    .execute();
  await schema
    .createTable('dumped_objects')
    .addColumn('hash', 'text', (column) => column.primaryKey())
    .addColumn('json', 'text', required)
    .execute();
  await schema
    .createTable('followed_logs')
    .addColumn('cluster', 'text', required)
    .addColumn('first_line_hash', 'text', required)
    .addColumn('position', 'bigint', required)
    .addPrimaryKeyConstraint('followed_logs_key', ['cluster', 'first_line_hash'])
    .execute();
}
