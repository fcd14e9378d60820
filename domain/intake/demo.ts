import { encodeValue } from '../questions/url';

interface DemoCluster {
  name: string;
  /** Each with the time at which it was taken. Paths are below demo/incidents. */
  dumps: Record<string, string>;
  logs: string[];
}

const at = (time: string) => `2026-12-25T${time}Z`;

/** Most of the dumps leave out the built-in objects, which this one holds. */
const withBuiltIns = (folder: string, dumps: Record<string, string>) => ({
  'baseline/default-rbac.yaml': at('10:26:00'),
  ...Object.fromEntries(Object.entries(dumps).map(([file, time]) => [`${folder}/${file}`, at(time)])),
});

/** Runbooks link to these names. */
export const DEMO_CLUSTERS: readonly DemoCluster[] = [
  {
    name: 'demo-shadow-namespace',
    dumps: withBuiltIns('000-shadow-namespace', { 'dump.yaml': '10:26:50' }),
    logs: ['000-shadow-namespace/audit.jsonl'],
  },
  {
    name: 'demo-legacy-rbac',
    dumps: withBuiltIns('001-legacy-policybinding', { 'dump-broken.yaml': '10:27:06', 'dump-fixed.yaml': '10:27:08' }),
    logs: ['001-legacy-policybinding/audit.jsonl'],
  },
  {
    name: 'demo-hot-loops',
    dumps: withBuiltIns('002-hot-loops', { 'dump-requestresponse-after.yaml': '10:27:44.500' }),
    logs: ['002-hot-loops/audit-requestresponse.jsonl'],
  },
  {
    name: 'demo-east',
    dumps: { '003-pods-binding/dump-east.yaml': at('10:30:00') },
    logs: ['003-pods-binding/audit-east.jsonl'],
  },
  {
    name: 'demo-west',
    dumps: { '003-pods-binding/dump-west.yaml': at('10:39:50') },
    logs: ['003-pods-binding/audit-west.jsonl'],
  },
  {
    name: 'demo-operator-escalation',
    dumps: withBuiltIns('004-operator-escalation', { 'dump.yaml': '10:32:23' }),
    logs: ['004-operator-escalation/audit.jsonl'],
  },
  {
    name: 'demo-secrets',
    dumps: withBuiltIns('005-secrets-at-a-past-time', { 'dump-before.yaml': '10:30:27', 'dump-now.yaml': '10:30:38' }),
    logs: ['005-secrets-at-a-past-time/audit.jsonl', '005-secrets-at-a-past-time/audit-secret-reads.jsonl'],
  },
  {
    name: 'demo-ci-broke',
    dumps: withBuiltIns('006-ci-broke', { 'dump-before.yaml': '10:30:48', 'dump-after.yaml': '10:31:05' }),
    logs: ['006-ci-broke/audit.jsonl'],
  },
  {
    name: 'demo-least-privilege',
    dumps: withBuiltIns('007-least-privilege', { 'dump.yaml': '10:31:18' }),
    logs: ['007-least-privilege/audit.jsonl', '007-least-privilege/audit-usage.jsonl'],
  },
  { name: 'demo-openshift-4.7', dumps: {}, logs: ['published-loops/ocp-4.7.11.jsonl'] },
  { name: 'demo-openshift-4.8', dumps: {}, logs: ['published-loops/ocp-4.8-mco-network.jsonl'] },
];

const link = (page: string, query: Record<string, string>) =>
  `/${page}?${Object.entries(query)
    .map(([name, value]) => `${name}=${encodeValue(value)}`)
    .join('&')}`;

/** The first link of each runbook in docs/runbooks, and two more. */
export const DEMO_TOUR = [
  {
    question: 'Why is the CI runner getting 403s?',
    finding: 'bob, impersonating a service account, removed one label, and aggregation did the rest.',
    path: link('explain', { cluster: 'demo-ci-broke', subject: 'ServiceAccount/ci/runner' }),
  },
  {
    question: 'Who could read this secret at 10:30:31, and who did?',
    finding: 'bob and the group dev could, for seven seconds, and bob did. Nothing in the cluster shows it now.',
    path: link('who-can', {
      cluster: 'demo-secrets',
      verb: 'get,list',
      resource: 'secrets',
      name: 'db-credentials',
      namespace: 'prod',
      at: at('10:30:31'),
      since: at('10:00:00'),
      until: at('11:00:00'),
    }),
  },
  {
    question: 'Which operators are stuck in a loop?',
    finding: 'One re-creates a binding and causes 403s, two fight over another, and two rewrite theirs to no effect.',
    path: link('loops', { cluster: 'demo-hot-loops', since: at('10:27:18') }),
  },
  {
    question: 'Why may this operator not grant a role?',
    finding: 'It holds two of the role’s rules in its own namespace only, and a third nowhere.',
    path: link('explain', {
      cluster: 'demo-operator-escalation',
      subject: 'ServiceAccount/local-storage/storage-operator',
      at: at('10:32:25'),
    }),
  },
  {
    question: 'I am cluster-admin. Why is my pod refused?',
    finding: 'A controller creates the pod, and the controller may not choose a node.',
    path: link('explain', { cluster: 'demo-east', namespace: 'registry' }),
  },
  {
    question: 'Why did that pod start on the other cluster?',
    finding: 'One RoleBinding there lets every account in kube-system choose a node.',
    path: link('compare', {
      'left.cluster': 'demo-east',
      'right.cluster': 'demo-west',
      namespace: 'registry',
      verb: 'create',
      resource: 'pods/binding',
    }),
  },
  {
    question: 'Does this namespace still mirror that one?',
    finding: 'No: three subjects are missing, two are stale, and one holds too much.',
    path: link('compare', {
      cluster: 'demo-shadow-namespace',
      'left.namespace': 'tenant-a',
      'right.namespace': 'tenant-a-egress',
      expect: 'view',
    }),
  },
  {
    question: 'What did an installer’s legacy RBAC leave broken?',
    finding: 'Its v1beta1 role was never created, so the binding to that role grants nothing.',
    path: link('explain', {
      cluster: 'demo-legacy-rbac',
      subject: 'ServiceAccount/catalog/controller',
      verb: 'list',
      resource: 'namespaces',
      at: at('10:27:05'),
    }),
  },
  {
    question: 'What does this service account really need?',
    finding: 'It holds cluster-admin, and uses seven permissions.',
    path: link('usage', {
      cluster: 'demo-least-privilege',
      subject: 'ServiceAccount/reports/exporter',
      at: at('10:31:30'),
    }),
  },
  {
    question: 'What rewrites 21 bindings every three minutes?',
    finding: 'A loop from a public OpenShift bug report, found in the audit log alone.',
    path: link('loops', { cluster: 'demo-openshift-4.7' }),
  },
];
