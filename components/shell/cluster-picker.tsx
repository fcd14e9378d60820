'use client';

import { Check, ChevronsUpDown, Server } from 'lucide-react';
import { useClusters } from '../api/use-clusters';
import { ClusterState } from '../clusters/cluster-state';
import { MenuItem, Popover } from '../ui/popover';
import { useUrl } from '../url/use-url';

export function ClusterPicker() {
  const { cluster, setQuery } = useUrl();
  const { clusters, current } = useClusters();
  if (!clusters?.length) return null;
  const chosen = current?.name ?? cluster;
  const label = (
    <>
      <Server className="text-muted" />
      <span className="sr-only">Cluster: </span>
      <span className={chosen ? 'truncate font-mono' : 'truncate'}>{chosen ?? 'Choose a cluster'}</span>
      <ChevronsUpDown className="text-muted" />
    </>
  );
  return (
    <Popover small align="start" label={label} className="min-w-0 max-w-80 shrink!">
      {(close) => (
        <div className="max-h-96 overflow-y-auto">
          {clusters.map(({ name, state }) => (
            <MenuItem
              key={name}
              aria-current={name === chosen || undefined}
              onClick={() => {
                // A revision's number means nothing in another cluster.
                setQuery({ cluster: name, revision: undefined, against: undefined });
                close();
              }}
            >
              <Check className={name === chosen ? '' : 'invisible'} />
              <span className="name flex-1 py-1">{name}</span>
              <ClusterState state={state} />
            </MenuItem>
          ))}
        </div>
      )}
    </Popover>
  );
}
