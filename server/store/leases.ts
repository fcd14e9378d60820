import type { Instant } from '@/domain/history/time';
import { ALL_KINDS } from '@/domain/rbac/kinds';
import { ensureCluster } from './clusters';
import type { Write } from './store';

/** The right to record one cluster. The epoch fences a holder that stalled and woke after being replaced. */
export interface Lease {
  cluster: string;
  epoch: number;
}

export class LeaseLost extends Error {}

interface Claim {
  cluster: string;
  server: string;
  holder: string;
  now: Instant;
  until: Instant;
  /** Lets a restart take over at once from a holder that is known to be dead. */
  isDead(holder: string): boolean;
}

export async function acquireLease(write: Write, claim: Claim): Promise<Lease | undefined> {
  const { db, log } = write;
  const { cluster } = claim;
  await ensureCluster(write, cluster);
  const held = await db.selectFrom('clusters').selectAll().where('name', '=', cluster).executeTakeFirstOrThrow();
  if (held.lease_holder && held.lease_until > claim.now && !claim.isDead(held.lease_holder)) return undefined;
  const epoch = held.lease_epoch + 1;
  await db
    .updateTable('clusters')
    .set({
      server: claim.server,
      lease_holder: claim.holder,
      lease_epoch: epoch,
      lease_until: claim.until,
      kept_until: null,
    })
    .where('name', '=', cluster)
    .execute();
  await db
    .insertInto('watches')
    .values(ALL_KINDS.map((kind) => ({ cluster, kind, state: 'syncing' as const })))
    .onConflict((conflict) => conflict.columns(['cluster', 'kind']).doUpdateSet({ state: 'syncing', problem: null }))
    .execute();
  log.version++;
  return { cluster, epoch };
}

/** Call first in every write of a recorder. An `until` of 0 gives the lease up. */
export async function renewLease({ db, log }: Write, { cluster, epoch }: Lease, until: Instant): Promise<void> {
  const { numUpdatedRows } = await db
    .updateTable('clusters')
    .set({ lease_until: until })
    .where('name', '=', cluster)
    .where('lease_epoch', '=', epoch)
    .executeTakeFirstOrThrow();
  if (numUpdatedRows === 0n) throw new LeaseLost(`Another process now records ${cluster}.`);
  if (until === 0) log.version++;
}
