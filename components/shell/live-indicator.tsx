'use client';

import { useConnection } from '../api/api-provider';
import { useClusters } from '../api/use-clusters';
import { ClusterState } from '../clusters/cluster-state';
import { Badge } from '../ui/badge';
import { useUrl } from '../url/use-url';

/** "Live" needs both links: from the cluster to Rolecall, and from Rolecall to this page. */
export function LiveIndicator() {
  const { state } = useConnection();
  const { clusters = [], shownNames } = useClusters();
  const shown = clusters.filter(({ name }) => shownNames.includes(name));
  const leastLive = shown.find((cluster) => cluster.state !== 'live') ?? shown[0];
  const { at } = useUrl();
  return (
    <span role="status" aria-label="Connection" className="flex">
      {state === 'lost' ? (
        <Badge tone="warn">Stale</Badge>
      ) : at && at !== 'now' ? (
        <Badge tone="accent">Past</Badge>
      ) : (
        state === 'open' && leastLive && <ClusterState state={leastLive.state} />
      )}
    </span>
  );
}
