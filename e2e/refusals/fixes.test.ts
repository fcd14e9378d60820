import { dirname } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  account,
  type ControlPlane,
  clusterRole,
  clusterRoleBinding,
  collectionPath,
  group,
  namespace,
  objectPath,
  output,
  type RolecallServer,
  role,
  roleBinding,
  rule,
  startControlPlane,
  startRolecall,
  tool,
  until,
  user,
} from '../harness';

const RBAC = 'rbac.authorization.k8s.io';
const MAP = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'shop', name: 'settings' } };
const READ_MAP = rule('get', 'configmaps');
const READER = clusterRole('map-reader', [READ_MAP]);

/** The check of OpenShift's PodNodeConstraints, as a policy that Kubernetes can run. */
const NODE_CONSTRAINTS = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingAdmissionPolicy',
  metadata: { name: 'nodes' },
  spec: {
    matchConstraints: {
      resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
    },
    validations: [
      {
        expression: `authorizer.group('').resource('pods').subresource('binding').namespace(request.namespace).check('create').allowed()`,
        reason: 'Forbidden',
        message: 'node selection by nodeName is prohibited by policy for your role',
      },
    ],
  },
};

let plane: ControlPlane;
let app: RolecallServer;

beforeAll(async () => {
  plane = await startControlPlane();
  await plane.admin.createAll([
    namespace('shop'),
    MAP,
    READER,
    clusterRole('author', [rule('create,update', '*', RBAC)]),
    clusterRoleBinding('authors', 'author', [group('authors')]),
  ]);
  const policies = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic';
  await plane.admin.send('POST', `${policies}ies`, NODE_CONSTRAINTS);
  const spec = { policyName: 'nodes', validationActions: ['Deny'] };
  await plane.admin.send('POST', `${policies}ybindings`, { metadata: { name: 'nodes' }, spec });
  app = await startRolecall({ kubeconfig: plane.kubeconfig() });
});

afterAll(() => Promise.all([app?.stop(), plane?.stop()]));

const shell = (command) =>
  output('sh', ['-c', command], {
    env: {
      PATH: `${dirname(tool('kubectl'))}:${process.env.PATH}`,
      HOME: plane.folder,
      KUBECONFIG: plane.kubeconfig(),
    },
  });

const passes = (attempt) => until(async () => expect((await attempt()).status).toBeLessThan(300));

/** Pastes the real error, runs the fix as printed, and sees the request pass and the explanation turn. */
async function mend(attempt, { cause, kind, form = 'command', ...parameters }) {
  const { message: text } = await until(async () => {
    const { status, body } = await attempt();
    expect(status).toBe(403);
    return body;
  });
  const explained = (expected) =>
    until(async () => {
      const { body } = await app.request('explain', parameters, { method: 'POST', body: JSON.stringify({ text }) });
      expect(body.items).toMatchObject([{ diagnosis: { cause: expected, needs: [] } }]);
      return body.items[0];
    });
  const item = await explained(cause);
  const linked = await app.ask('explain', item.query);
  expect(linked.items[0].fixes).toEqual(item.fixes);

  const fix = item.fixes.find((offered) => offered.kind === kind);
  if (form === 'yaml') await plane.kubectl(['apply', '-f', '-'], { input: fix.yaml });
  else await shell(fix.command);
  await passes(attempt);
  const { diagnosis } = await explained('allowed-now');
  expect(diagnosis).toMatchObject({ allowedSince: expect.anything(), earlier: { cause } });
  return item;
}

const getting =
  (who, path = objectPath(MAP), groups = undefined) =>
  () =>
    plane.impersonate(who, groups).request('GET', path);
const writing =
  (who, object, groups = ['authors']) =>
  () =>
    plane.impersonate(who, groups).request('POST', `${collectionPath(object)}?dryRun=All`, object);

test.each([
  ['one named object', 'system:serviceaccount:shop:web', objectPath(MAP), 'command'],
  ['a list across all namespaces', 'lister', '/apis/apps/v1/deployments', 'yaml'],
  ['a cluster-scoped list', 'counter', '/api/v1/nodes', 'command'],
  ['its own namespace', 'tenant', '/api/v1/namespaces/shop', 'command'],
  ['a path', 'scraper', '/metrics/slis', 'command'],
  ['a user with shell characters in its name', `o'neil, "<$HOME>" & \`id\``, objectPath(MAP), 'command'],
])('a grant lets through %s', (_, who, path, form) =>
  mend(getting(who, path), { cause: 'no-rule', kind: 'grant', form }),
);

test('a grant for one name lets through no other', async () => {
  const attempt = getting('narrow');
  await mend(attempt, { cause: 'no-rule', kind: 'grant', form: 'yaml' });
  expect((await getting('narrow', `${objectPath(MAP)}-other`)()).status).toBe(403);
});

test.each([
  ['a deleted binding', ([, binding]) => plane.admin.delete(binding)],
  ['a deleted role', ([held]) => plane.admin.delete(held)],
  ['a removed subject', ([, binding]) => plane.admin.patch(binding, { subjects: [user('other')] })],
  ['a removed rule', ([held]) => plane.admin.patch(held, { rules: [rule('list', 'pods')] })],
])('an undo takes back %s', async (what, harm) => {
  const name = what.replaceAll(' ', '-');
  const objects = [role('shop', name, [READ_MAP]), roleBinding('shop', name, `Role/${name}`, [user(name)])];
  await plane.admin.createAll(objects);
  await passes(getting(name));
  await until(async () =>
    expect((await app.ask('can', { subject: name, verb: 'get', resource: 'cm', namespace: 'shop' })).allowed).toBe(
      true,
    ),
  );
  await harm(objects);
  await mend(getting(name), { cause: 'lost', kind: 'undo' });
});

test('an undo restores the label behind an aggregated role', async () => {
  const part = clusterRole('ci-maps', [READ_MAP], { 'to-ci': 'true' });
  await plane.admin.createAll([
    part,
    clusterRole('ci-pods', [rule('get', 'pods')], { 'to-ci': 'true' }),
    { ...clusterRole('ci', []), aggregationRule: { clusterRoleSelectors: [{ matchLabels: { 'to-ci': 'true' } }] } },
    roleBinding('shop', 'ci', 'ClusterRole/ci', [account('ci', 'runner')]),
  ]);
  const subject = 'system:serviceaccount:ci:runner';
  await passes(getting(subject));
  await until(async () =>
    expect((await app.ask('can', { subject, verb: 'get', resource: 'cm', namespace: 'shop' })).allowed).toBe(true),
  );
  await plane.admin.patch(part, { metadata: { labels: { 'to-ci': null } } });
  const { diagnosis } = await mend(getting(subject), { cause: 'lost', kind: 'undo' });
  expect(diagnosis.lostBy.change.did).toBe('removed label to-ci from ClusterRole ci-maps');
});

const BOUND = clusterRoleBinding('wanted', 'map-reader', [user('other')]);
const BOUND_HERE = roleBinding('shop', 'wanted', 'ClusterRole/map-reader', [user('other')]);
const WITH_URL = clusterRole('wanted', [READ_MAP, { nonResourceURLs: ['/logs/*'], verbs: ['get'] }]);

test.each([
  ['hold-rules', 'a ClusterRoleBinding', BOUND, { role: 'map-reader' }],
  ['bind', 'a ClusterRoleBinding', BOUND, { role: 'map-reader' }],
  ['hold-rules', 'a RoleBinding', BOUND_HERE, { namespace: 'shop', role: 'map-reader' }],
  ['bind', 'a RoleBinding', BOUND_HERE, { namespace: 'shop', role: 'map-reader', form: 'yaml' }],
  ['hold-rules', 'a ClusterRole with a URL', WITH_URL, {}],
  ['escalate', 'a Role', role('shop', 'wanted', [READ_MAP]), { namespace: 'shop' }],
  [
    'escalate',
    'an aggregate',
    { ...clusterRole('wanted', []), aggregationRule: { clusterRoleSelectors: [{}] } },
    { subject: 'escalate an aggregate' },
  ],
])('%s lets a writer create %s', (kind, what, object, parameters) =>
  mend(writing(`${kind} ${what}`, object), { cause: 'escalation', kind, ...parameters }),
);

test('escalate on one name lets a writer update that role', async () => {
  const stored = await plane.admin.create(role('shop', 'existing', []));
  await until(() => app.ask('object', { kind: 'Role', name: 'existing', namespace: 'shop' }));
  const attempt = () =>
    plane
      .impersonate('editor', ['authors'])
      .request('PUT', `${objectPath(stored)}?dryRun=All`, { ...stored, rules: [READ_MAP] });
  const { fixes } = await mend(attempt, { cause: 'escalation', kind: 'escalate', namespace: 'shop' });
  expect(fixes[1].yaml).toContain('resourceNames:\n  - existing');
});

test('a grant of pods/binding lets the controller’s pod in', async () => {
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace: 'shop', generateName: 'web-5d8f7c9b64-' },
    spec: { nodeName: 'a', containers: [{ name: 'web', image: 'web' }] },
  };
  const attempt = writing('system:serviceaccount:kube-system:replicaset-controller', pod, []);
  await until(async () => expect((await attempt()).body.message).toContain('node selection'));
  await mend(attempt, { cause: 'node-selection', kind: 'grant', namespace: 'shop' });
});

test('Pod Security refuses a cluster-admin’s pod too, and the explanation names the label', async () => {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await plane.admin.create({ ...namespace('strict'), metadata: { name: 'strict', labels } });
  await until(async () => {
    const { body } = await plane.admin.request('POST', '/api/v1/namespaces/strict/pods?dryRun=All', {
      metadata: { name: 'web' },
      spec: { containers: [{ name: 'web', image: 'web' }] },
    });
    expect((await app.ask('explain', { text: body.message, namespace: 'strict' })).items).toMatchObject([
      { diagnosis: { details: expect.arrayContaining([expect.stringContaining('enforce=restricted')]) }, fixes: [] },
    ]);
  });
});
