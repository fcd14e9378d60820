import { type Revision, stateAfter } from '@/domain/history/revision';
import type { Instant } from '@/domain/history/time';
import { refKey } from '@/domain/rbac/objects';
import type { Edit } from '@/domain/rbac/scope';
import { Snapshot } from '@/domain/rbac/snapshot';

/** The latest state of one cluster, in memory. */
export class Present {
  /** The latest revision of each name by `refKey`, deleted names included. */
  readonly heads = new Map<string, Revision>();
  latestAt: Instant = -Infinity;
  /** Replaced whenever older evidence arrives. Key anything derived from the past on it. */
  pastVersion: object = {};
  #horizon: Instant = -Infinity;
  #snapshot = Snapshot.empty;
  readonly #unapplied = new Map<string, Edit>();

  /** Edits are gathered until someone asks, so a burst of writes copies each namespace once. */
  get snapshot(): Snapshot {
    this.#snapshot = this.#snapshot.with(this.#unapplied.values());
    this.#unapplied.clear();
    return this.#snapshot;
  }

  /** Does here what retention does in the store, so that months of deleted names do not pile up in memory. */
  forgetBefore(horizon: Instant): void {
    if (horizon <= this.#horizon) return;
    this.#horizon = horizon;
    this.pastVersion = {};
    for (const [key, head] of this.heads) {
      const kept = this.asKept(head);
      if (!kept) this.heads.delete(key);
      else if (kept !== head) this.heads.set(key, kept);
    }
  }

  /** The revision as retention leaves it, for one that may have been read before then. */
  asKept(revision: Revision): Revision | undefined {
    if (revision.at >= this.#horizon || revision.baseline) return revision;
    return revision.type === 'deleted'
      ? undefined
      : { ...revision, type: 'created', baseline: true, notBefore: undefined };
  }

  apply(revision: Revision): void {
    if (revision.at <= this.latestAt) this.pastVersion = {};
    else this.latestAt = revision.at;
    const key = refKey(revision.ref);
    const head = this.heads.get(key);
    if (head && (head.at > revision.at || (head.at === revision.at && head.seq > revision.seq))) return;
    this.heads.set(key, revision);
    this.#unapplied.set(key, { ref: revision.ref, object: stateAfter(revision) });
  }
}
