'use client';

import { Check, ChevronsUpDown, Server } from 'lucide-react';
import { useClusters } from '../api/use-clusters';
import { ClusterState } from '../clusters/cluster-state';
import { MenuItem, Popover } from '../ui/popover';
import { inCluster } from '../url/search';
import { useUrl } from '../url/use-url';

export function ClusterPicker() {
  const { setQuery } = useUrl();
  const { clusters, shownNames, problem } = useClusters();
  const chosen = shownNames.join(' ↔ ');
  // A link's cluster shows before the list arrives, and also if it never does.
  if (clusters ? clusters.length === 0 : !chosen) return null;
  const label = (
    <>
      <Server className="text-muted max-sm:hidden" />
      <span className="sr-only">Cluster: </span>
      <span className={chosen ? 'truncate font-mono' : 'truncate'}>{chosen || 'Choose a cluster'}</span>
      <ChevronsUpDown className="text-muted" />
    </>
  );
  return (
    <Popover small align="start" label={label} className="min-w-0 max-w-80 shrink!">
      {(close) => (
        <div className="max-h-96 overflow-y-auto">
          {!clusters && <p className="p-2 text-muted">{problem?.message ?? 'Loading…'}</p>}
          {clusters?.map(({ name, state }) => (
            <MenuItem
              key={name}
              aria-current={shownNames.includes(name) || undefined}
              onClick={() => {
                setQuery(inCluster(name));
                close();
              }}
            >
              <Check className={shownNames.includes(name) ? '' : 'invisible'} />
              <span className="name flex-1 py-1">{name}</span>
              <ClusterState state={state} />
            </MenuItem>
          ))}
        </div>
      )}
    </Popover>
  );
}
