import type { NewRevision } from '@/domain/history/revision';
import type { KubeObject } from '@/domain/rbac/objects';

/** A watched write that makes `user` the only subject of a RoleBinding in the namespace "shop". */
export const bound = (name: string, user: string, at: number, more: Partial<NewRevision> = {}): NewRevision => ({
  type: 'updated',
  source: 'watched',
  at,
  object: {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'RoleBinding',
    metadata: { name, namespace: 'shop', uid: `uid-${name.length}`, resourceVersion: String(at) },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
    subjects: [{ kind: 'User', name: user }],
  } as KubeObject,
  ...more,
});
