import { type ColumnDefinitionBuilder, type CreateTableBuilder, type Kysely, SqliteAdapter, sql } from 'kysely';

const required = (column: ColumnDefinitionBuilder) => column.notNull();

const withName = <Table extends string>(table: CreateTableBuilder<Table>) =>
  table
    .addColumn('cluster', 'text', required)
    .addColumn('kind', 'text', required)
    .addColumn('namespace', 'text', required)
    .addColumn('name', 'text', required);

export async function createRecord(db: Kysely<unknown>): Promise<void> {
  const { schema } = db;
  // SQLite's integer has 64 bits, and only under that name does a key need no index of its own.
  const isSqlite = db.getExecutor().adapter instanceof SqliteAdapter;
  await schema
    .createTable('log')
    .addColumn('seq', 'bigint', required)
    .addColumn('version', 'bigint', required)
    .addColumn('generation', 'bigint', required)
    .execute();
  await sql`insert into log (seq, version, generation) values (0, 0, 0)`.execute(db);

  await schema
    .createTable('clusters')
    .addColumn('name', 'text', (column) => column.primaryKey())
    .addColumn('server', 'text')
    .addColumn('discovery_hash', 'text')
    .addColumn('caveats', 'text', required)
    .addColumn('lease_holder', 'text')
    .addColumn('lease_epoch', 'integer', required)
    .addColumn('lease_until', 'double precision', required)
    .execute();
  await schema
    .createTable('watches')
    .addColumn('cluster', 'text', required)
    .addColumn('kind', 'text', required)
    .addColumn('state', 'text', required)
    .addColumn('problem', 'text')
    .addColumn('resource_version', 'text')
    .addPrimaryKeyConstraint('watches_key', ['cluster', 'kind'])
    .execute();
  await schema
    .createTable('coverage')
    .addColumn('cluster', 'text', required)
    .addColumn('kind', 'text', required)
    .addColumn('since', 'double precision', required)
    .addColumn('until', 'double precision', required)
    .addPrimaryKeyConstraint('coverage_key', ['cluster', 'kind', 'since'])
    .execute();
  await schema
    .createTable('bodies')
    .addColumn('hash', 'text', (column) => column.primaryKey())
    .addColumn('json', 'text', required)
    .execute();

  await withName(schema.createTable('revisions'))
    .addColumn('seq', isSqlite ? 'integer' : 'bigint', (column) => column.primaryKey())
    .addColumn('at', 'double precision', required)
    .addColumn('not_before', 'double precision')
    .addColumn('type', 'text', required)
    .addColumn('source', 'text', required)
    .addColumn('baseline', 'smallint', required)
    .addColumn('manager', 'text')
    .addColumn('uid', 'text')
    .addColumn('resource_version', 'text')
    .addColumn('creation_timestamp', 'text')
    .addColumn('content_hash', 'text', required)
    .addColumn('metadata_hash', 'text', required)
    .addColumn('fields_hash', 'text')
    .addColumn('field_times', 'text')
    .addColumn('fingerprint', 'text', required)
    .execute();
  const onRevisions = (name: string, columns: string[]) => schema.createIndex(name).on('revisions').columns(columns);
  const isChange = sql<boolean>`baseline = 0`;
  await onRevisions('revisions_by_name', ['cluster', 'kind', 'namespace', 'name', 'at', 'fingerprint'])
    .unique()
    .execute();
  await onRevisions('changes_by_time', ['cluster', 'at', 'seq', 'kind']).where(isChange).execute();
  await onRevisions('changes_by_namespace', ['cluster', 'namespace', 'at', 'seq', 'kind']).where(isChange).execute();
  await onRevisions('changes_with_window', ['cluster', 'at']).where(sql<boolean>`not_before is not null`).execute();

  await withName(schema.createTable('heads'))
    .addColumn('seq', 'bigint', required)
    .addColumn('at', 'double precision', required)
    .addPrimaryKeyConstraint('heads_key', ['cluster', 'kind', 'namespace', 'name'])
    .execute();
  await schema.createIndex('heads_by_namespace').on('heads').columns(['cluster', 'namespace', 'at']).execute();
  await schema.createIndex('heads_by_time').on('heads').columns(['cluster', 'at']).execute();
}
