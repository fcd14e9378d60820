import { DEMO_CLUSTERS } from '@/domain/intake/demo';

export const hasDemo = (clusters: readonly { name: string }[] | undefined) =>
  DEMO_CLUSTERS.every(({ name }) => clusters?.some((cluster) => cluster.name === name));
