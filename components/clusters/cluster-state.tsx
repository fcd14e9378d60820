import type { ClusterItem } from '@/domain/questions/clusters';
import { Badge, type Tone } from '../ui/badge';

const STATES: Record<ClusterItem['state'], [label: string, tone: Tone]> = {
  live: ['Live', 'good'],
  syncing: ['Syncing', 'accent'],
  unreachable: ['Unreachable', 'bad'],
  stopped: ['Not recording', 'warn'],
  files: ['From files', 'neutral'],
};

export function ClusterState({ state }: { state: ClusterItem['state'] }) {
  const [label, tone] = STATES[state];
  return (
    <Badge tone={tone}>
      {state === 'live' && <span className="size-1.5 rounded-full bg-current" />}
      {label}
    </Badge>
  );
}
