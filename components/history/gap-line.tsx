import type { ClusterItem } from '@/domain/questions/clusters';
import { pluralOf, RBAC_KINDS } from '@/domain/rbac/kinds';
import { allOf } from '@/domain/wording';
import { formatDuration } from '../time/format';
import { Time } from '../time/time';

export type GapItem = ClusterItem['gaps'][number];

export function GapLine({ since, until, kinds }: GapItem) {
  const isEverything = RBAC_KINDS.every((kind) => kinds.includes(kind));
  return (
    <div className="hatched px-3 py-1.5">
      <p className="w-fit rounded bg-surface px-1.5 text-muted text-xs/5">
        <span className="font-medium text-ink">
          {isEverything ? 'Not recorded' : `${allOf(kinds.map(pluralOf))} not recorded`}
        </span>{' '}
        {until ? `for ${formatDuration(Date.parse(until) - Date.parse(since))} from` : 'since'} <Time at={since} />
      </p>
    </div>
  );
}
