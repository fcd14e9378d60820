import type { KubeContext } from '@/server/kube/kubeconfig';
import type { SourceSettings } from './settings';

/** client-node is large, so it is loaded only by commands that contact a cluster. */
export async function contextsOf({ kubeconfig, context = [] }: SourceSettings): Promise<KubeContext[]> {
  const { findContexts } = await import('@/server/kube/kubeconfig');
  return findContexts(kubeconfig, context);
}
