import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Change, RevisionItem } from '@/domain/questions/change';
import { openShiftGroup, scc } from '@/domain/rbac/openshift.fixture';
import {
  type ControlPlane,
  clusterRole,
  clusterRoleBinding,
  group,
  type KubeClient,
  namespace,
  type RolecallServer,
  role,
  roleBinding,
  rule,
  serviceAccount,
  startControlPlane,
  startRolecall,
  until,
  user,
} from '../harness';
import { serveOpenShiftKinds } from '../harness/openshift';
import { caughtUp, effects, headline, holders } from './recording.fixture';

let plane: ControlPlane;
let server: RolecallServer;
let admin: KubeClient;

const reader = clusterRole('reader', [rule('get', 'secrets')]);
const older = roleBinding('before', 'older', 'ClusterRole/reader', [user('olga')]);

beforeAll(async () => {
  plane = await startControlPlane();
  admin = plane.admin;
  await serveOpenShiftKinds(plane);
  await admin.createAll([reader, ...['before', 'prod', 'edits', 'nested', 'shift', 'timeline'].map(namespace)]);
  await admin.create(clusterRole('gizmos', [rule('get', 'gizmos', 'example.com')]));
  await admin.create(older, 'helm');
  await admin.patch(older, { metadata: { labels: { team: 'a' } } }, 'labeller');
  server = await startRolecall({ kubeconfig: plane.kubeconfig() });
});

afterAll(() => Promise.all([server?.stop(), plane?.stop()]));

const changes = async (query) => (await server.ask('changes', query)).items;

/** The newest change that matches, once there are `total` of them. */
const latest = (query, total = 1) =>
  until(async () => {
    const items = await changes(query);
    expect(items).toHaveLength(total);
    return items[0];
  });

describe('changes', () => {
  const night = roleBinding('prod', 'night', 'ClusterRole/reader', [user('ann')]);
  let history: Change[];

  beforeAll(async () => {
    await admin.create(night, 'helm');
    await latest({ namespace: 'prod' });
    await admin.patch(night, { subjects: [user('ben')] }, 'console');
    await latest({ namespace: 'prod' }, 2);
    await admin.delete(night);
    await latest({ namespace: 'prod' }, 3);
    await admin.createAll([role('prod', 'idle', []), serviceAccount('prod', 'robot')]);
    await latest({ namespace: 'prod' }, 4);
    history = await changes({ namespace: 'prod', name: 'night' });
  });

  test('tells who gained and lost what, newest first', () => {
    expect(history.map((change) => [change.type, change.manager, effects(change)])).toEqual([
      ['deleted', undefined, ['ben - get on secrets in prod']],
      ['updated', 'console', ['ann - get on secrets in prod', 'ben + get on secrets in prod']],
      ['created', 'helm', ['ann + get on secrets in prod']],
    ]);
  });

  test.each([
    [{ kind: 'roles' }, ['created idle']],
    [{ kind: 'sa', name: 'robot' }, ['created robot']],
    [{ manager: 'console' }, ['updated night']],
    [{ type: 'deleted' }, ['deleted night']],
    [{ subject: 'User/ann' }, ['updated night', 'created night']],
    [{ subject: 'Group/ann' }, []],
    [{ namespace: 'kube-public', name: 'night' }, []],
  ])('filters by %j', async (filter, expected) => {
    await until(async () => expect((await changes({ namespace: 'prod', ...filter })).map(headline)).toEqual(expected));
  });

  test('filters by time, and includes both ends', async () => {
    const { at } = history[1];
    expect((await changes({ name: 'night', since: at })).map(headline)).toEqual(['deleted night', 'updated night']);
    expect((await changes({ name: 'night', until: at })).map(headline)).toEqual(['updated night', 'created night']);
  });

  test('pages without losing or repeating an entry, while more arrive', async () => {
    const first = await server.ask('changes', { namespace: 'prod', limit: 2 });
    await admin.create(role('prod', 'newcomer', []));
    await latest({ name: 'newcomer' });
    const second = await server.ask('changes', { namespace: 'prod', limit: 2, cursor: first.next });
    expect([...first.items, ...second.items].map(headline)).toEqual(['created idle', ...history.map(headline)]);
    expect([first.total, second.next]).toEqual([4, null]);
  });

  test('who-can at each change’s own time is the state just after it', async () => {
    const who = async ({ at }) =>
      holders(await server.ask('who-can', { verb: 'get', resource: 'secrets', namespace: 'prod', at }));
    expect(await Promise.all(history.map(who))).toEqual([[], ['User/ben'], ['User/ann']]);
  });

  test('a time before recording began is not answered as if it were known', async () => {
    const { evidence } = await server.ask('who-can', { verb: 'get', resource: 'secrets', at: 'now-1d' });
    expect(evidence).toMatchObject({ complete: false, state: 'not-recorded' });
  });

  test('follows a role edit to the subjects of its bindings', async () => {
    const deployer = role('edits', 'deployer', [rule('get,delete', 'pods')]);
    await admin.createAll([deployer, roleBinding('edits', 'b', 'Role/deployer', [user('cy')])]);
    await caughtUp(plane, server);
    await admin.patch(deployer, { rules: [rule('get', 'pods'), rule('create', 'pods/exec')] });
    const edit = await latest({ name: 'deployer', type: 'updated', subject: 'cy' });
    expect(effects(edit)).toEqual(['cy + create on pods/exec in edits', 'cy - delete on pods in edits']);
  });

  test('reports a loss once when a namespace takes its role and binding with it', async () => {
    const doomed = [role('doomed', 'r', [rule('get', 'pods')]), roleBinding('doomed', 'b', 'Role/r', [user('ida')])];
    await admin.createAll([namespace('doomed'), ...doomed]);
    await latest({ namespace: 'doomed' }, 2);
    await admin.delete(namespace('doomed'));
    const { at } = await latest({ namespace: 'doomed', type: 'deleted' }, 2);
    const deletions = await changes({ namespace: 'doomed', type: 'deleted' });
    expect(deletions.flatMap(effects)).toEqual(['ida - get on pods in doomed']);
    const [{ at: bound }] = await changes({ namespace: 'doomed', type: 'created' });
    const could = async (when) =>
      (await server.ask('can', { subject: 'ida', verb: 'get', resource: 'pods', namespace: 'doomed', at: when }))
        .allowed;
    expect([await could(bound), await could(at)]).toEqual([true, false]);
  });

  test('follows aggregation from the labelled role to those who hold the aggregate', async () => {
    await admin.create(roleBinding('nested', 'b', 'ClusterRole/admin', [user('dee')]));
    await caughtUp(plane, server);
    const label = { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' };
    await admin.create(clusterRole('widgets', [rule('get', 'widgets', 'example.com')], label));
    const change = await latest({ name: 'admin', subject: 'dee', type: 'updated' });
    expect(effects(change)).toEqual(['dee + get on widgets.example.com in nested']);
    expect(change.causedBy.object.name).toBe('widgets');
    const { grants } = await server.ask('can', { subject: 'dee', verb: 'get', resource: 'widgets', namespace: '*' });
    expect(grants[0].aggregatedFrom).toContainEqual({ kind: 'ClusterRole', name: 'widgets' });
  });
});

describe('OpenShift', () => {
  test('a Group opens to its members, and a change of membership is a change of access', async () => {
    const sre = openShiftGroup('sre', ['eve']);
    await admin.createAll([sre, roleBinding('shift', 'b', 'ClusterRole/reader', [group('sre')])]);
    const question = { verb: 'get', resource: 'secrets', namespace: 'shift' };
    await until(async () => expect(holders(await server.ask('who-can', question))).toEqual(['Group/sre', 'User/eve']));

    await admin.patch(sre, { users: ['fay'] });
    const change = await latest({ kind: 'Group', type: 'updated' });
    expect(effects(change)).toEqual(['eve - get on secrets in shift', 'fay + get on secrets in shift']);
    expect(await server.ask('can', { subject: 'fay', ...question })).toMatchObject({
      allowed: true,
      grants: [{ via: group('sre') }],
      apiServer: { agrees: true },
    });
  });

  test('an SCC is usable by its own users, and through a RoleBinding although it has no namespace', async () => {
    const use = { ...rule('use', 'securitycontextconstraints', 'security.openshift.io'), resourceNames: ['anyuid'] };
    await admin.createAll([
      scc('anyuid', ['gus'], []),
      clusterRole('anyuid', [use]),
      roleBinding('shift', 'anyuid', 'ClusterRole/anyuid', [user('hal')]),
    ]);
    const question = { verb: 'use', resource: 'scc', name: 'anyuid' };
    const who = async (where) => holders(await server.ask('who-can', { ...question, namespace: where }));
    await until(async () => expect(await who('shift')).toEqual(['User/gus', 'User/hal']));
    expect(await who('prod')).toEqual(['User/gus']);
    const gus = await server.ask('can', { subject: 'gus', ...question, namespace: 'prod' });
    expect(gus.allowed).toBe(true);
    expect(gus.apiServer?.agrees).not.toBe(false);
  });
});

describe('object', () => {
  const web = roleBinding('timeline', 'web', 'ClusterRole/reader', [user('ann')]);
  const ask = (more) => server.ask('object', { kind: 'RoleBinding', namespace: 'timeline', name: 'web', ...more });
  let revisions: RevisionItem[];

  beforeAll(async () => {
    await admin.apply(web, 'argocd');
    await admin.patch(web, { metadata: { labels: { team: 'a' } } }, 'labeller');
    await admin.delete(web);
    await admin.create({ ...web, subjects: [user('ben')] }, 'operator');
    await latest({ namespace: 'timeline' }, 4);
    revisions = (await ask()).revisions.toReversed();
  });

  test('follows one name across deletion and re-creation, with each write’s manager', () => {
    expect(revisions.map(({ type, manager }) => [type, manager])).toEqual([
      ['created', 'argocd'],
      ['updated', 'labeller'],
      ['deleted', undefined],
      ['created', 'operator'],
    ]);
    expect(new Set(revisions.map(({ uid }) => uid)).size).toBe(2);
  });

  test('names the owner of each field of a revision', async () => {
    const { fieldOwners } = await ask({ revision: revisions[1].seq });
    expect(Object.fromEntries(fieldOwners.map(({ field, manager }) => [field, manager]))).toMatchObject({
      subjects: 'argocd',
      'metadata.labels.team': 'labeller',
    });
  });

  test('compares any two revisions, as text and as access', async () => {
    const { selected, diff } = await ask({ revision: revisions[3].seq, against: revisions[0].seq });
    expect([diff.against, selected].map(({ manifest }) => manifest.subjects[0].name)).toEqual(['ann', 'ben']);
    expect(effects(diff)).toEqual(['ann - get on secrets in timeline', 'ben + get on secrets in timeline']);
  });

  test('refuses a revision of another object', async () => {
    const [other] = await changes({ name: 'idle' });
    const query = { kind: 'RoleBinding', namespace: 'timeline', name: 'web', revision: other.seq };
    expect(await server.request('object', query)).toMatchObject({ status: 400, body: { parameter: 'revision' } });
  });

  test('shows writes from before recording began, and does not pass them off as changes', async () => {
    const answer = await server.ask('object', { kind: 'RoleBinding', namespace: 'before', name: 'older' });
    expect(answer.revisions).toMatchObject([{ baseline: true, inferred: false }]);
    expect(answer.earlierWrites.map(({ manager }) => manager)).toEqual(expect.arrayContaining(['helm', 'labeller']));
    expect((await changes({ namespace: 'before' })).filter(({ baseline }) => !baseline)).toEqual([]);
  });

  test.each(['system:a:b', 'two words', ' padded ', `"it's"`, '<b>&amp;', 'a+b?c=d#e', 'é_😀', '__proto__'])(
    'a role named %j can be found and opened',
    async (name) => {
      await admin.createAll([clusterRole(name, [rule('get', 'pods')]), clusterRoleBinding(name, name, [group(name)])]);
      await latest({ name }, 2);
      expect(await server.ask('object', { kind: 'ClusterRole', name })).toMatchObject({
        exists: true,
        object: { name },
      });
      const { items } = await server.ask('subject', { subject: `Group/${name}` });
      expect(items[0].grants).toMatchObject([{ binding: { name } }]);
    },
  );
});

describe('objects', () => {
  const names = async (query) => (await server.ask('objects', query)).items.map(({ name }) => name);

  beforeAll(async () => {
    await admin.create(namespace('search'));
    for (const [name, manager] of [
      ['beta_1', 'zed'],
      ['Alpha-1', 'mid'],
      ['gone', 'abe'],
    ]) {
      await admin.create(role('search', name, [rule('get', 'pods')]), manager);
    }
    await admin.delete(role('search', 'gone'));
    await latest({ namespace: 'search' }, 4);
  });

  test.each([
    [{}, ['Alpha-1', 'beta_1', 'gone']],
    [{ state: 'deleted' }, ['gone']],
    [{ state: 'existing', sort: '-manager' }, ['beta_1', 'Alpha-1']],
    [{ sort: '-lastWrite' }, ['gone', 'Alpha-1', 'beta_1']],
    [{ q: 'ALPHA' }, ['Alpha-1']],
    [{ q: 'a_1' }, ['beta_1']],
    [{ q: '%' }, []],
    [{ manager: 'zed' }, ['beta_1']],
    [{ kind: 'rolebindings' }, []],
  ])('%j', async (query, expected) => {
    expect(await names({ namespace: 'search', ...query })).toEqual(expected);
  });
});

test.each([
  ['verb', 'esc', 'escalate'],
  ['resource', 'pods/b', 'pods/binding'],
  ['resource', 'gizm', 'gizmos.example.com'],
  ['namespace', 'time', 'timeline'],
  ['subject', 'olg', 'User/olga'],
])('a form completes the %s %j from the cluster', async (field, q, value) => {
  expect((await server.ask('completions', { field, q })).items[0].value).toBe(value);
});

test('the overview names what is recorded, the latest change and the busiest object', async () => {
  const { cluster, recent, busiest } = await server.ask('overview');
  expect(cluster).toMatchObject({ name: 'lab', state: 'live', gaps: [] });
  expect(cluster.kinds.map(({ state }) => state)).toEqual(Array(8).fill('watching'));
  expect(headline(recent[0])).toBe('deleted gone');
  expect(busiest[0]).toMatchObject({ object: { name: 'web' }, changes: 4 });
});
