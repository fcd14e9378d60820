import type { ClusterRecord } from '@/domain/history/cluster-record';
import { FULL_SIGHT, type Sight } from '@/domain/rbac/sight';

/** Who is asking. */
export interface Viewer {
  name: string;
  /** Whose token it is, where that is not the viewer's own. */
  impersonator?: string;
  /** Undefined hides the cluster altogether. */
  sightOf(cluster: ClusterRecord): Promise<Sight | undefined>;
  /** The cluster may not exist yet. */
  mayImport(cluster: string): Promise<boolean>;
}

/** The user who started Rolecall, and could read its kubeconfig and its database anyway. */
export const LOCAL_VIEWER: Viewer = { name: 'local', sightOf: async () => FULL_SIGHT, mayImport: async () => true };
