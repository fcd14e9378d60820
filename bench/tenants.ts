import type { PolicyRule } from '@/domain/rbac/objects';
import {
  account,
  clusterRole,
  clusterRoleBinding,
  group,
  type Manifest,
  namespace,
  role,
  roleBinding,
  rule,
  seededRandom,
  startControlPlane,
  user,
} from '@/e2e/harness';

const BINDINGS_PER_NAMESPACE = 10;
const WRITERS = 16;
const ROLES = ['Role/release', 'Role/support', 'ClusterRole/view', 'ClusterRole/edit', 'ClusterRole/admin'] as const;
const VERBS = [
  'get',
  'get,list,watch',
  'get,list,watch,update,patch',
  'get,list,watch,create,update,patch,delete',
  '*',
];
const TARGETS = [
  ['pods,pods/log', ''],
  ['pods/exec', ''],
  ['secrets', ''],
  ['configmaps,services', ''],
  ['events,serviceaccounts', ''],
  ['deployments,deployments/scale,statefulsets', 'apps'],
  ['*', 'apps'],
  ['jobs,cronjobs', 'batch'],
  ['ingresses', 'networking.k8s.io'],
  ['leases', 'coordination.k8s.io'],
  ['rolebindings', 'rbac.authorization.k8s.io'],
] as const;

export const tenantNamespace = (index: number) => `tenant-${index}`;

/**
 * A multi-tenant cluster, the same on every run. Each namespace has two Roles and ten RoleBindings, to those and to
 * view, edit and admin. One binding in a hundred is a ClusterRoleBinding. Namespaces come first.
 */
export function tenants(bindings: number): Manifest[] {
  const random = seededRandom(1);
  const clusterWide = Math.round(bindings / 100);
  const local = bindings - clusterWide;
  const namespaces = Math.ceil(local / BINDINGS_PER_NAMESPACE);
  const times = <Item>(count: number, make: (index: number) => Item) =>
    Array.from({ length: count }, (_, i) => make(i));

  const rules = () =>
    times(2 + random.below(5), (): PolicyRule => {
      const [resources, apiGroup] = random.pick(TARGETS);
      const plain = rule(random.pick(VERBS), resources, apiGroup);
      return random.chance(0.1) ? { ...plain, resourceNames: [`app-${random.below(5)}`] } : plain;
    });
  const subjects = (home: number) =>
    times(1 + random.below(3), () => {
      const tenant = random.chance(0.1) ? random.below(namespaces) : home;
      const team = Math.floor(tenant / 4);
      return random.pick([
        user(`person-${team}-${random.below(12)}@example.com`),
        group(`team-${team}-${random.pick(['developers', 'operators'])}`),
        account(tenantNamespace(tenant), random.pick(['default', 'pipeline', 'app', 'metrics'])),
      ]);
    });

  return [
    ...times(namespaces, (i) => namespace(tenantNamespace(i))),
    ...times(namespaces, (i) => ['release', 'support'].map((name) => role(tenantNamespace(i), name, rules()))).flat(),
    ...times(Math.ceil(clusterWide / 2), (i) => clusterRole(`platform-${i}`, rules())),
    ...times(clusterWide, (i) =>
      clusterRoleBinding(`platform-${i}`, `platform-${Math.floor(i / 2)}`, subjects(random.below(namespaces))),
    ),
    ...times(local, (i) => {
      const home = Math.floor(i / BINDINGS_PER_NAMESPACE);
      const name = `access-${i % BINDINGS_PER_NAMESPACE}`;
      return roleBinding(tenantNamespace(home), name, random.pick(ROLES), subjects(home));
    }),
  ];
}

/** A real control plane that holds `tenants(bindings)`. */
export async function startTenantCluster(bindings: number) {
  const plane = await startControlPlane();
  const objects = tenants(bindings);
  const isNamespace = ({ kind }: Manifest) => kind === 'Namespace';
  for (const batch of [objects.filter(isNamespace), objects.filter((object) => !isNamespace(object))]) {
    const queue = batch.values();
    const write = async () => {
      for (const object of queue) await plane.admin.create(object);
    };
    await Promise.all(Array.from({ length: WRITERS }, write));
  }
  return plane;
}
