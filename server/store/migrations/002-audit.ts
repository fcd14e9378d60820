import { type ColumnDataType, type CreateTableBuilder, type Kysely, sql } from 'kysely';

const TIME = 'double precision';

export async function createAudit(db: Kysely<unknown>): Promise<void> {
  /** Every column is required, and the primary key is the cluster with `key`. */
  function createTable(name: string, key: Record<string, ColumnDataType>, rest: Record<string, ColumnDataType>) {
    let table: CreateTableBuilder<string, string> = db.schema.createTable(name);
    for (const [column, type] of Object.entries<ColumnDataType>({ cluster: 'text', ...key, ...rest })) {
      table = table.addColumn(column, type, (definition) => definition.notNull());
    }
    return table.addPrimaryKeyConstraint(`${name}_key`, ['cluster', ...Object.keys(key)]).execute();
  }
  const index = (table: string, by: string, columns: string[]) =>
    db.schema
      .createIndex(`${table}_${by}`)
      .on(table)
      .columns(['cluster', ...columns]);

  await createTable(
    'audit_writes',
    { kind: 'text', namespace: 'text', name: 'text', at: TIME, id: 'text' },
    { succeeded: 'smallint', has_bodies: 'smallint', pending: 'smallint', body_hash: 'text', details: 'text' },
  );
  await index('audit_writes', 'by_time', ['at']).execute();
  await index('audit_writes', 'pending', ['kind', 'namespace', 'name', 'at'])
    .where(sql<boolean>`pending = 1`)
    .execute();

  await createTable(
    'audit_refusals',
    { at: TIME, id: 'text' },
    { user_name: 'text', namespace: 'text', likeness: 'text', details: 'text' },
  );
  await index('audit_refusals', 'by_user', ['user_name', 'at']).execute();

  await createTable(
    'audit_uses',
    { id: 'text' },
    {
      user_name: 'text',
      impersonator: 'text',
      verb: 'text',
      api_group: 'text',
      resource: 'text',
      subresource: 'text',
      namespace: 'text',
      name: 'text',
      path: 'text',
    },
  );
  await index('audit_uses', 'by_user', ['user_name']).execute();
  await index('audit_uses', 'by_resource', ['resource']).execute();
  await createTable(
    'audit_tallies',
    { use_id: 'text', hour: 'integer' },
    { count: 'integer', first: TIME, last: TIME },
  );
  await createTable('audit_counted', { minute: 'bigint' }, { fingerprints: 'text' });

  await createTable('audit_groups', { id: 'text' }, { user_name: 'text', group_name: 'text', first: TIME, last: TIME });
  await index('audit_groups', 'by_user', ['user_name']).execute();
  await createTable('audit_coverage', { holds: 'text', since: TIME }, { until: TIME });
}
