import { randomUUID, sign } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { groupBy } from '@/domain/collections';
import {
  account,
  type ControlPlane,
  clusterRole,
  clusterRoleBinding,
  type EventStream,
  type RolecallServer,
  roleBinding,
  rolecall,
  rule,
  serviceAccount,
  startControlPlane,
  startRolecall,
  until,
  user,
  writeKubeconfig,
} from '../harness';
import { makeCertificate } from '../harness/certificate';
import { callsOfEveryRoute, makeCall } from './every-route';
import { MARKER, markCluster, OPERATOR, writeMarkedDump } from './marked-cluster';

let plane: ControlPlane;
let app: RolecallServer;
let times: Record<string, string>;
let revoked: { token: string; streams: EventStream[] };

const bearer = (token) => ({ Authorization: `Bearer ${token}` });
const as = (name) => bearer(plane.token(name));
const statusOf = async (question, query, headers, init = {}) =>
  (await app.request(question, query, { headers, ...init })).status;
const subjectsIn = ({ items }) => items.map(({ subject }) => subject.name);
const TENANT_SECRETS = { verb: 'get', resource: 'secrets', namespace: 'tenant' };

/** Revoked here and checked last, so that the other tests run while the cache ages. */
async function revokeTokenAndRight() {
  const [robot, grant] = [
    serviceAccount('tenant', 'robot'),
    roleBinding('tenant', 'temp', 'ClusterRole/admin', [user('temp')]),
  ];
  await plane.admin.createAll([
    robot,
    grant,
    roleBinding('tenant', 'robot', 'ClusterRole/admin', [account('tenant', 'robot')]),
  ]);
  const token = await plane.admin.tokenFor('tenant', 'robot');
  const streams = [
    await app.watch({ namespace: 'tenant' }, bearer(token)),
    await app.watch({ namespace: 'tenant' }, as('temp')),
  ];
  await plane.admin.delete(robot);
  await plane.admin.delete(grant);
  return { token, streams };
}

beforeAll(async () => {
  // Rolecall's own credential is a client certificate, which the API server would prefer to any viewer's token.
  const own = await makeCertificate('rolecall/O=system:masters');
  const users = { [OPERATOR]: ['system:masters'], temp: [], auditor: [], keeper: [] };
  plane = await startControlPlane({ audit: true, users, flags: [`--client-ca-file=${own.cert}`] });
  app = await startRolecall({
    kubeconfig: writeKubeconfig({
      ...plane.context(),
      user: { 'client-certificate': own.cert, 'client-key': own.key },
    }),
    args: [
      '--auth',
      'token',
      '--rate-limit',
      '100000',
      '--from',
      writeMarkedDump(),
      '--audit-log',
      `lab=${plane.auditLog}`,
    ],
  });
  times = await markCluster(plane, app);
  await until(async () => {
    const { items } = await app.ask('changes', { cluster: 'lab', namespace: 'reused', name: 'last' }, as('admin'));
    expect(items[0].actor.user).toBe(OPERATOR);
  });
  revoked = await revokeTokenAndRight();
});

afterAll(() => Promise.all([app?.kill(), plane?.stop()]));

describe('the marker', () => {
  test('is in no response of any route to a tenant admin, a user with no rights or a stranger', async () => {
    const calls = await callsOfEveryRoute(app, Object.values(times));
    const tellsAdmin = [];
    for (const [operation, ofOperation] of groupBy(calls, ({ method, route }) => `${method} ${route}`)) {
      const results = { alice: [], bob: [], stranger: [], admin: [] };
      for (const call of ofOperation) {
        for (const [viewer, seen] of Object.entries(results)) {
          const { status, text } = await makeCall(app, call, viewer === 'stranger' ? undefined : plane.token(viewer));
          seen.push({ status, text });
          const label = `${viewer}: ${JSON.stringify(call)}`;
          expect.soft(status, `${label} ${text}`).toBeLessThan(500);
          if (viewer !== 'admin')
            expect.soft(text.match(new RegExp(`.{0,200}${MARKER}.{0,80}`))?.[0], label).toBeUndefined();
        }
      }
      const answered = (viewer) => results[viewer].some(({ status }) => status === 200);
      if (operation.startsWith('GET') || answered('alice')) expect.soft(answered('admin'), operation).toBe(true);
      expect.soft(answered('stranger'), operation).toBe(false);
      if (results.admin.some(({ text }) => text.includes(MARKER))) tellsAdmin.push(operation);
    }
    // The same calls do find it for someone who may see it.
    const telling = ['who-can', 'can', 'subject', 'changes', 'object', 'objects', 'completions', 'clusters', 'loops'];
    expect(tellsAdmin).toEqual(expect.arrayContaining(telling.map((route) => `GET ${route}`)));
  });

  test('is not in a revision asked for by its number', async () => {
    const object = { cluster: 'lab', kind: 'RoleBinding', namespace: 'tenant', name: 'plain' };
    const { revisions } = await app.ask('object', object, as('admin'));
    expect(revisions.map(({ type }) => type)).toEqual(['created', 'deleted', 'created']);
    expect((await app.ask('object', object, as('alice'))).total).toBe(1);
    for (const { seq } of revisions.slice(1)) {
      expect(await statusOf('object', { ...object, revision: seq }, as('alice'))).toBe(400);
      expect(await statusOf('object', { ...object, against: seq }, as('alice'))).toBe(400);
    }
  });

  test('is not in the stream, whether replayed, mirrored or live', async () => {
    const kind = 'Role,RoleBinding,ClusterRole,ClusterRoleBinding,ServiceAccount,Namespace';
    const open = (viewer) =>
      Promise.all([{ after: 0 }, { initial: 1 }].map((from) => app.watch({ kind, ...from }, as(viewer))));
    const [alice, admin] = [await open('alice'), await open('admin')];
    await plane.admin.create(roleBinding('other', `${MARKER}-live`, 'ClusterRole/view', [user('carol')]));
    await plane.admin.create(roleBinding('tenant', 'live', 'ClusterRole/view', [user('carol')]));
    for (const stream of [...alice, ...admin]) {
      await stream.waitFor(({ object }) => object.name === 'live');
      stream.close();
      expect(JSON.stringify(stream.events).includes(MARKER)).toBe(admin.includes(stream));
    }
    expect(await statusOf('watch', {}, as('bob'))).toBe(403);
  });

  test('is not in the metrics, which name a cluster only to a token that may read metrics', async () => {
    const scrape = async (headers) => (await fetch(`${app.url}/metrics`, { headers })).text();
    await app.request(MARKER, {}, { headers: as('admin') });
    for (const text of [await scrape({}), await scrape(as('alice')), await scrape(bearer('wrong'))]) {
      expect(text).not.toMatch(new RegExp(`${MARKER}|tenant|alice|"lab"`));
      expect(text).toContain('rolecall_watch_up{kind="RoleBinding"} 1');
      expect(text).toMatch(/^rolecall_revisions_total\{kind="RoleBinding",type="created"\} [1-9]/m);
      expect(text).toMatch(/^rolecall_lag_seconds_count [1-9]/m);
      expect(text).toContain('rolecall_loops{type="fight"} 0');
      expect(text).toContain('rolecall_http_request_duration_seconds_count{route="changes",status="200"}');
    }
    expect(await scrape(as('admin'))).toContain('rolecall_watch_up{cluster="lab",kind="RoleBinding"} 1');
  });
});

describe('a tenant admin', () => {
  test('learns who holds what through Roles and ClusterRoles alike, and that the answer is partial', async () => {
    const answer = await app.ask('who-can', TENANT_SECRETS, as('alice'));
    expect(subjectsIn(answer)).toEqual(expect.arrayContaining(['alice', 'erin', 'frank']));
    expect(subjectsIn(answer)).not.toContain('carol');
    expect(answer.summary).toMatch(/^At least/);
    expect(answer.evidence).toMatchObject({
      complete: false,
      notes: [expect.stringContaining('You may not read'), expect.any(String)],
    });
    expect(subjectsIn(await app.ask('who-can', { ...TENANT_SECRETS, resource: 'pods' }, as('alice')))).toContain(
      'carol',
    );
  });

  test('is not told "no" where a hidden binding says yes', async () => {
    const query = { cluster: 'lab', ...TENANT_SECRETS, subject: 'User/carol' };
    expect((await app.ask('can', query, as('admin'))).allowed).toBe(true);
    expect((await app.ask('can', query, as('alice'))).allowed).toBeNull();
  });

  test('sees what a deleted binding to a ClusterRole took away, without its writer', async () => {
    const { items } = await app.ask('changes', { namespace: 'tenant', name: 'loop', type: 'deleted' }, as('alice'));
    expect(items[0].summary).toBe('User gina lost access in tenant through ClusterRole edit.');
    expect(items[0].actor).toBeUndefined();
  });

  test('is counted only what the present owner did', async () => {
    const { items, total } = await app.ask('objects', { namespace: 'reused', state: 'all' }, as('alice'));
    expect([items.map(({ name }) => name), total]).toEqual([['last', 'owner'], 2]);
  });
});

describe('permissions of their own', () => {
  const grant = (name, rules) =>
    plane.admin.createAll([clusterRole(name, rules), clusterRoleBinding(name, name, [user(name)])]);
  const own = (verb, resource, name) => ({ ...rule(verb, resource, 'rolecall.internal'), resourceNames: [name] });

  test('show audit identities', async () => {
    await grant('auditor', [own('get', 'audit', 'lab'), rule('list', 'rolebindings', 'rbac.authorization.k8s.io')]);
    const { items } = await app.ask('changes', { namespace: 'tenant', name: 'editors' }, as('auditor'));
    expect(items[0].actor.user).toBe(OPERATOR);
  });

  test('show a cluster made from files, and allow an import into one name', async () => {
    await grant('keeper', [own('get', 'clusters', 'upload'), own('create', 'imports', 'upload')]);
    const body = JSON.stringify(roleBinding('a', 'b', 'ClusterRole/view', [user('c')]));
    const upload = (cluster, viewer) => statusOf('import', { cluster }, as(viewer), { method: 'POST', body });
    expect([await upload('upload', 'alice'), await upload('lab', 'keeper'), await upload('upload', 'keeper')]).toEqual([
      403, 403, 200,
    ]);
    const clustersOf = async (viewer) => (await app.ask('clusters', {}, as(viewer))).items.map(({ name }) => name);
    expect(await clustersOf('keeper')).toEqual(['lab', 'upload']);
    expect(await clustersOf('alice')).toEqual(['lab']);
    expect((await app.ask('objects', { cluster: 'upload' }, as('keeper'))).total).toBe(1);
  });
});

describe('a token', () => {
  /** The API server issues no token shorter than ten minutes, so this signs one with the control plane's key. */
  async function tokenExpiringAt(exp) {
    const [header, claims] = (await plane.admin.tokenFor('tenant', 'builder')).split('.');
    const changed = { ...JSON.parse(Buffer.from(claims, 'base64url')), iat: exp - 7200, nbf: exp - 7200, exp };
    const signed = `${header}.${Buffer.from(JSON.stringify(changed)).toString('base64url')}`;
    const key = { key: readFileSync(join(plane.folder, 'accounts.key')), dsaEncoding: 'ieee-p1363' };
    return `${signed}.${sign('sha256', Buffer.from(signed), key).toString('base64url')}`;
  }

  test('is refused when it is wrong or expired, and a bare identity header is none', async () => {
    const now = Math.floor(Date.now() / 1000);
    expect(await statusOf('clusters', {}, bearer(await tokenExpiringAt(now + 3600)))).toBe(200);
    expect(await statusOf('clusters', {}, bearer(await tokenExpiringAt(now - 3600)))).toBe(401);
    expect(await statusOf('clusters', {}, bearer(randomUUID()))).toBe(401);
    const named = { 'X-Forwarded-User': 'admin', 'X-Remote-User': 'admin', 'Impersonate-User': 'admin' };
    expect(await statusOf('clusters', {}, named)).toBe(401);
    expect((await app.ask('session', {}, { 'X-Forwarded-Access-Token': plane.token('alice') })).user).toBe('alice');
  });

  test('impersonates only as the cluster allows', async () => {
    const asAlice = { ...as('admin'), 'Impersonate-User': 'alice' };
    expect(await app.ask('session', {}, asAlice)).toMatchObject({ user: 'alice', impersonator: 'admin' });
    expect(JSON.stringify(await app.ask('objects', {}, asAlice))).not.toContain(MARKER);
    expect(await statusOf('objects', {}, { ...as('alice'), 'Impersonate-User': 'admin' })).toBe(403);
  });

  test('becomes an HttpOnly cookie, but not for another site', async () => {
    const body = JSON.stringify({ token: ` ${plane.token('alice')}\n` });
    const signIn = (headers) => app.request('session', {}, { method: 'POST', body, headers });
    for (const foreign of [{ 'Sec-Fetch-Site': 'same-site' }, { Origin: 'http://localhost:1' }])
      expect((await signIn(foreign)).status).toBe(403);
    const cookie = (await signIn({ Origin: app.url, 'X-Forwarded-Proto': 'https' })).headers.get('set-cookie');
    expect(cookie).toMatch(/; Path=\/; HttpOnly; Secure; SameSite=Lax$/);
    const { body: session, headers } = await app.request('session', {}, { headers: { Cookie: cookie.split(';')[0] } });
    expect([session.user, headers.get('cache-control')]).toEqual(['alice', 'private, no-store']);
  });

  test('reaches the command line through the environment', async () => {
    const ask = (env) => rolecall(['who-can', 'get', 'secrets', '-n', 'tenant', '--server', app.url], { env });
    expect(await ask({})).toMatchObject({ status: 2, stderr: expect.stringContaining('ROLECALL_TOKEN') });
    expect(await ask({ ROLECALL_TOKEN: plane.token('alice') })).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('erin'),
    });
  });

  test('is never logged, while each question is, with who asked', async () => {
    await app.request('can', { access_token: plane.token('bob'), verb: 'logged' }, { headers: as('alice') });
    const lines = () =>
      app.process.stdout
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    const line = await until(() => lines().find(({ parameters }) => parameters?.verb === 'logged') ?? false);
    expect(line).toMatchObject({ level: 'info', user: 'alice', question: 'can', status: 400 });
    for (const name of ['admin', 'alice', 'bob'])
      expect(app.process.stdout + app.process.stderr).not.toContain(plane.token(name));
  });
});

describe('behind a relay to the API server', () => {
  /** Notes the tokens that pass. With `signsAs` it replaces them, as kubectl proxy does. */
  async function startRelay(name, signsAs?) {
    const relay = { tokens: new Set(), isDown: false };
    const server = createServer(async (request, response) => {
      if (relay.isDown) return response.writeHead(503).end();
      const token = request.headers.authorization?.replace('Bearer ', '');
      relay.tokens.add(token);
      const body = request.method === 'POST' ? await json(request) : undefined;
      const answer = await plane.client(signsAs ?? { token }).open(request.method, request.url, body);
      response
        .writeHead(answer.statusCode, answer.headers)
        .on('close', () => answer.destroy())
        .flushHeaders();
      answer.on('error', () => {}).pipe(response);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const context = { ...plane.context(), name, cluster: { server: `http://127.0.0.1:${server.address().port}` } };
    return Object.assign(relay, { context });
  }

  async function startShared(contexts, args = []) {
    const names = contexts.flatMap(({ name }) => ['--context', name]);
    const shared = await startRolecall({
      kubeconfig: writeKubeconfig(...contexts),
      args: ['--auth', 'token', ...names, ...args],
    });
    onTestFinished(() => shared.kill());
    return shared;
  }

  test('a token goes only to its own cluster, rights fail closed, and each viewer has a rate', async () => {
    const [home, far] = [await startRelay('home'), await startRelay('far')];
    const shared = await startShared([home.context, far.context], ['--rate-limit', '10']);
    const objects = (cluster, headers) => shared.request('objects', { cluster }, { headers });
    expect(await objects('far', as('alice'))).toMatchObject({ status: 401, body: { parameter: 'cluster' } });
    expect((await shared.ask('clusters', {}, as('alice'))).items.map(({ name }) => name)).toEqual(['home']);

    const body = JSON.stringify({ cluster: 'far', token: plane.token('auditor') });
    const [cookie] = (await shared.request('session', {}, { method: 'POST', body })).headers
      .get('set-cookie')
      .split(';');
    expect((await objects('far', { ...as('alice'), cookie })).body.items).toContainEqual(
      expect.objectContaining({ namespace: 'other' }),
    );
    expect(far.tokens).not.toContain(plane.token('alice'));
    expect(home.tokens).not.toContain(plane.token('auditor'));

    home.isDown = true;
    expect(await objects('home', as('bob'))).toMatchObject({ status: 503, body: { title: 'Rights unknown' } });
    home.isDown = false;
    const burst = await Promise.all(Array.from({ length: 20 }, () => objects('home', as('bob'))));
    expect(new Set(burst.map(({ status }) => status))).toEqual(new Set([200, 429]));
    expect(Number(burst.find(({ status }) => status === 429).headers.get('retry-after'))).toBeGreaterThan(0);
    expect((await objects('home', as('alice'))).status).toBe(200);
  });

  test('nobody is let in where any token would be', async () => {
    const shared = await startShared([(await startRelay('proxied', 'admin')).context]);
    const { status, body } = await shared.request('clusters', {}, { headers: bearer('anything') });
    expect([status, body.detail]).toEqual([503, expect.stringContaining('accepts any token')]);
  });
});

test('an address beyond loopback needs sign-in, and sign-in needs a cluster', async () => {
  const refusalOf = async (...args) => (await rolecall(['serve', '--port', '0', ...args])).stderr;
  expect(await refusalOf('--host', '192.0.2.1')).toContain('needs --auth token');
  expect(await refusalOf('--auth', 'token')).toContain('needs a live cluster');
  expect(await refusalOf('--frame-ancestors', 'https://*.example.com')).toContain('without wildcards');
});

test('a revoked token is refused, a revoked right is gone, and their streams end', async () => {
  await Promise.all(revoked.streams.map(({ ended }) => ended));
  expect(revoked.streams.map(({ events }) => events.at(-1))).toMatchObject([
    { event: 'problem', data: { status: 401 } },
    { event: 'problem', data: { status: 403 } },
  ]);
  expect(await statusOf('clusters', {}, bearer(revoked.token))).toBe(401);
  expect((await app.ask('objects', { namespace: 'tenant' }, as('temp'))).total).toBe(0);
});

test('a viewer has a limit on streams, and SIGTERM ends them all cleanly', async () => {
  const streams = [];
  for (let count = 0; count < 20; count++) streams.push(await app.watch({ signals: 1 }, as('bob')));
  expect(await statusOf('watch', { signals: 1 }, as('bob'))).toBe(429);
  expect((await app.stop()).status).toBe(0);
  await Promise.all(streams.map(({ ended }) => ended));
});
