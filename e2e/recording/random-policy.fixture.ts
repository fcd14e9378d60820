import { account, clusterRole, clusterRoleBinding, group, role, roleBinding, seededRandom, user } from '../harness';

export const NAMESPACES = ['red', 'green', 'blue'];
const VERBS = ['get', 'list', 'create', 'delete', 'bind', 'escalate', 'impersonate', 'use'];
const NAMES = ['one', 'two', 'red'];
const GROUPS = ['dev', 'ops', 'audit'];
const CALLERS = [
  ...['ann', 'ben', 'cy d', 'dev', 'system:anonymous'].map(user),
  ...NAMESPACES.flatMap((namespace) => [account(namespace, 'ci'), account(namespace, 'app')]),
];
const URLS = ['/metrics', '/logs', '/logs/*', '/logs*', '/a/*/c', '*'];
const PATHS = ['/metrics', '/metrics/slis', '/logs', '/logs/x', '/logsx', '/a/b/c', '/version'];

/** What is asked about. No API serves widgets: only rules mention them. */
const TARGETS = [
  { group: '', resource: 'pods' },
  { group: '', resource: 'pods', subresource: 'log' },
  { group: '', resource: 'pods', subresource: 'binding' },
  { group: '', resource: 'secrets' },
  { group: '', resource: 'serviceaccounts' },
  { group: '', resource: 'replicationcontrollers', subresource: 'scale' },
  { group: 'apps', resource: 'deployments' },
  { group: 'apps', resource: 'deployments', subresource: 'scale' },
  { group: 'rbac.authorization.k8s.io', resource: 'roles' },
  { group: 'example.com', resource: 'widgets' },
  { group: '', resource: 'nodes', clusterScoped: true },
  { group: '', resource: 'namespaces', clusterScoped: true },
];

/** Policies and requests over a vocabulary so small that they often meet, with the spellings that only look right. */
export function randomCases(seed) {
  const { pick, chance, below } = seededRandom(seed);
  const several = (most, make) => Array.from({ length: 1 + below(most) }, make);
  const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

  function resourceRule() {
    const targets = several(3, () => pick(TARGETS));
    const spell = ({ resource, subresource }) => {
      if (chance(0.2)) return pick(['*', '*/scale', '*/log', `${resource}/*`, '*/*', resource.toUpperCase()]);
      return subresource ? `${resource}/${subresource}` : resource;
    };
    return {
      verbs: several(4, () => (chance(0.15) ? pick(['*', '*', 'GET']) : pick(VERBS))),
      apiGroups: targets.map((target) => (chance(0.2) ? pick(['*', '*', 'core', '*.k8s.io']) : target.group)),
      resources: targets.map(spell),
      resourceNames: chance(0.25) ? several(2, () => pick([...NAMES, '*', ''])) : undefined,
    };
  }
  const urlRule = () => ({ verbs: [pick(['get', 'post', '*'])], nonResourceURLs: several(2, () => pick(URLS)) });
  const clusterRules = () => several(3, () => (chance(0.25) ? urlRule() : resourceRule()));

  function subject(isNamespaced) {
    if (chance(0.55)) return pick(CALLERS);
    return pick([
      group(pick(GROUPS)),
      group(pick(GROUPS)),
      group(`system:serviceaccounts:${pick(NAMESPACES)}`),
      group(pick(['system:serviceaccounts', 'system:authenticated', 'system:unauthenticated'])),
      user(`system:serviceaccount:${pick(NAMESPACES)}:ci`),
      isNamespaced ? { kind: 'ServiceAccount', name: 'app' } : user('*'),
    ]);
  }
  const subjects = (isNamespaced) => (chance(0.05) ? undefined : several(2, () => subject(isNamespaced)));
  const someClusterRole = () => pick(['r0', 'r1', 'r2', 'r3', 'r4', 'r5', 'aggregate', 'missing', 'view', 'edit']);

  return {
    /** The same names in every round, so each round rewrites the last. */
    policy: () => [
      ...times(6, (i) => clusterRole(`r${i}`, clusterRules(), i < 2 ? { feeds: 'aggregate' } : undefined)),
      ...times(6, (i) => clusterRoleBinding(`b${i}`, someClusterRole(), subjects(false))),
      ...NAMESPACES.flatMap((namespace) => [
        ...times(3, (i) => role(namespace, `r${i}`, chance(0.1) ? null : several(3, resourceRule))),
        ...times(8, (i) => {
          const bound = chance(0.5) ? `Role/r${below(4)}` : `ClusterRole/${someClusterRole()}`;
          return roleBinding(namespace, `b${i}`, bound, subjects(true));
        }),
      ]),
    ],
    request() {
      const caller = pick(CALLERS);
      const groups = caller.kind === 'User' && chance(0.5) ? [chance(0.05) ? 'system:masters' : pick(GROUPS)] : [];
      if (chance(0.12)) return { caller, groups, verb: pick(['get', 'post']), path: pick(PATHS) };
      const target = pick(TARGETS);
      const verb = chance(0.03) ? '*' : pick(VERBS);
      const name = chance(0.5) ? pick(NAMES) : undefined;
      const namespace = target.clusterScoped ? undefined : pick([...NAMESPACES, ...NAMESPACES, undefined, '*']);
      return { caller, groups, verb, ...target, name, namespace };
    },
  };
}
