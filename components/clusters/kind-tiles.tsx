import type { ClusterItem } from '@/domain/questions/clusters';
import { pluralOf } from '@/domain/rbac/kinds';
import { formatNumber } from '../ui/format-number';
import { AppLink } from '../url/app-link';

type KindItem = ClusterItem['kinds'][number];

const REMARKS: Partial<Record<KindItem['state'], string>> = {
  syncing: 'syncing',
  failing: 'watch failing',
  forbidden: 'no longer permitted',
  stopped: 'last known',
};

/** How many of each kind there are. A kind that is not recorded never shows as zero. */
export function KindTiles({ cluster: { name, kinds } }: { cluster: ClusterItem }) {
  return (
    <ul aria-label="Recorded kinds" className="card flex flex-wrap overflow-clip">
      {kinds
        .filter(({ state }) => state !== 'unserved')
        .map(({ kind, objects, state, problem }) => (
          <li
            key={kind}
            title={problem}
            className="min-w-0 flex-[1_1_9rem] shadow-[1px_1px_0_var(--color-line),0_1px_0_var(--color-line)]"
          >
            <AppLink
              href="/objects"
              query={{ cluster: name, kind, state: 'existing' }}
              className="block h-full px-3.5 py-2.5 -outline-offset-2 hover:bg-canvas"
            >
              <span className="block truncate text-muted text-xs">{pluralOf(kind)}</span>
              <span className="flex flex-wrap items-baseline gap-x-2 leading-7">
                {objects === null ? (
                  <span className="font-medium text-warn">{state === 'syncing' ? 'Syncing' : 'Not recorded'}</span>
                ) : (
                  <>
                    <span className="font-semibold text-lg tabular-nums tracking-tight">{formatNumber(objects)}</span>
                    <span className="text-muted text-xs">{REMARKS[state]}</span>
                  </>
                )}
              </span>
            </AppLink>
          </li>
        ))}
    </ul>
  );
}
