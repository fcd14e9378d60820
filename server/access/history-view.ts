import { intersect, type KeptWindow } from '@/domain/history/kept-window';
import type { Revision } from '@/domain/history/revision';
import type { Instant } from '@/domain/history/time';
import type { Kind } from '@/domain/rbac/kinds';
import type { Sight } from '@/domain/rbac/sight';
import { countRevisions, sliceRevisions } from '@/server/store/counts';
import * as history from '@/server/store/history';
import { revisionsMentioning } from '@/server/store/mentions';
import type { RevisionFilter } from '@/server/store/revision-filter';
import type { Reader } from '@/server/store/store';

export type HistoryFilter = Omit<RevisionFilter, 'cluster' | 'sight'>;

/** The revisions of one cluster that one viewer may see. */
export class HistoryView {
  constructor(
    private readonly reader: Reader,
    private readonly cluster: string,
    private readonly sight: Sight,
    private readonly kept?: KeptWindow,
  ) {}

  #within(filter: HistoryFilter): RevisionFilter {
    return {
      ...filter,
      ...(filter.changesOnly && intersect(filter, this.kept)),
      cluster: this.cluster,
      sight: this.sight,
    };
  }

  /** Newest first. */
  list(filter: HistoryFilter, limit: number): Promise<Revision[]> {
    return history.listRevisions(this.reader, this.#within(filter), limit);
  }

  async last(filter: HistoryFilter): Promise<Revision | undefined> {
    return (await this.list(filter, 1))[0];
  }

  first(filter: HistoryFilter): Promise<Revision | undefined> {
    return history.firstRevision(this.reader, this.#within(filter));
  }

  previous(revision: Revision): Promise<Revision | undefined> {
    return this.last({ object: revision.ref, before: revision });
  }

  count(filter: HistoryFilter): Promise<number> {
    return countRevisions(this.reader, this.#within(filter));
  }

  countUndecided(at: Instant, kinds: readonly Kind[], namespaces?: readonly string[]): Promise<number> {
    return history.countUndecided(this.reader, this.#within({ kinds }), at, namespaces);
  }

  busiest(filter: HistoryFilter, limit: number) {
    return history.busiestObjects(this.reader, this.#within(filter), limit);
  }

  slices(filter: HistoryFilter, width: number) {
    return sliceRevisions(this.reader, this.#within(filter), width);
  }

  mentioning(filter: HistoryFilter, strings: readonly string[]): Promise<Revision[]> {
    return revisionsMentioning(this.reader, this.#within(filter), strings);
  }
}
