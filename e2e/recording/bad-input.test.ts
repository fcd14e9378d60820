import { readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { QUESTIONS } from '@/domain/questions/catalog';
import {
  type ControlPlane,
  clusterRole,
  freePort,
  namespace,
  type RolecallServer,
  roleBinding,
  rolecall,
  rule,
  scratchFolder,
  startControlPlane,
  startRolecall,
  user,
} from '../harness';
import { holders } from './recording.fixture';

let plane: ControlPlane;
let server: RolecallServer;

const SECRETS = { verb: 'get', resource: 'secrets', namespace: 'prod' };
const ESCAPE = '\u001b';

beforeAll(async () => {
  plane = await startControlPlane({ controllers: false, flags: ['--authorization-mode=Node,RBAC'] });
  await plane.admin.createAll([
    namespace('prod'),
    clusterRole('reader', [rule('get', 'secrets'), rule('get', 'widgets', 'example.com')]),
    clusterRole('twins', [rule('get', 'gadgets', 'a.example.com'), rule('get', 'gadgets', 'b.example.com')]),
    roleBinding('prod', 'reader', 'ClusterRole/reader', [user('ann')]),
    roleBinding('default', 'odd', 'ClusterRole/reader', [user('=1+1'), user(`${ESCAPE}[2Jhidden`)]),
  ]);
  server = await startRolecall({ kubeconfig: plane.kubeconfig() });
});

afterAll(() => Promise.all([server?.stop(), plane?.stop()]));

describe('a resource', () => {
  test.each([
    ['deploy', { group: 'apps', resource: 'deployments' }],
    ['Deployment', { group: 'apps', resource: 'deployments' }],
    ['deployments.v1.apps', { group: 'apps', resource: 'deployments' }],
    ['deployments.apps/scale', { group: 'apps', resource: 'deployments', subresource: 'scale' }],
    [' Secrets ', { group: '', resource: 'secrets' }],
    ['widgets', { group: 'example.com', resource: 'widgets' }],
    ['/metrics', { path: '/metrics' }],
  ])('is understood as %j', async (resource, permission) => {
    expect((await server.ask('who-can', { verb: 'get', resource })).permission).toMatchObject(permission);
  });

  test.each([
    ['secerts', ['secrets']],
    ['pods/lgo', ['pods/log']],
    ['gadgets', ['gadgets.a.example.com', 'gadgets.b.example.com']],
  ])('%j gets suggestions, not an empty answer', async (resource, suggestions) => {
    const { status, body } = await server.request('who-can', { verb: 'get', resource });
    expect([status, body.parameter]).toEqual([400, 'resource']);
    expect(body.suggestions).toEqual(expect.arrayContaining(suggestions));
    expect(body.detail).toContain(suggestions[0]);
  });

  test('a name after the slash is not taken for a subresource', async () => {
    const { status, body } = await server.request('who-can', { verb: 'get', resource: 'secrets/db-password' });
    expect([status, body.detail]).toEqual([400, expect.stringContaining('name')]);
  });
});

test.each([
  ['who-can', { resource: 'pods' }, 'verb'],
  ['who-can', { ...SECRETS, verb: ',' }, 'verb'],
  ['who-can', { ...SECRETS, at: 'last night' }, 'at'],
  ['who-can', { ...SECRETS, at: '2999-01-01T00:00:00Z' }, 'at'],
  ['who-can', { ...SECRETS, limit: '0' }, 'limit'],
  ['who-can', { ...SECRETS, limit: '10001' }, 'limit'],
  ['who-can', { ...SECRETS, cursor: 'made-up' }, 'cursor'],
  ['who-can', { ...SECRETS, namespace: 'Not A Namespace' }, 'namespace'],
  ['who-can', { ...SECRETS, cluster: 'absent' }, 'cluster'],
  ['who-can', { ...SECRETS, ns: 'prod' }, 'ns'],
  ['who-can', { ...SECRETS, name: 'a\0b' }, 'name'],
  ['can', { ...SECRETS, subject: 'ServiceAccount/no-namespace' }, 'subject'],
  ['changes', { cursor: 'made-up' }, 'cursor'],
  ['changes', { kind: 'Pod' }, 'kind'],
  ['changes', { since: 'now-1h', until: 'now-2h' }, 'since'],
  ['object', { kind: 'RoleBinding', name: 'reader' }, 'namespace'],
  ['objects', { sort: 'size' }, 'sort'],
  ['watch', { kind: 'Pod' }, 'kind'],
])('%s with %j is a 400 that names %s', async (question, query, parameter) => {
  const { status, headers, body } = await server.request(question, query);
  expect([status, body.parameter]).toEqual([400, parameter]);
  expect(body.detail).toContain(parameter);
  expect(headers.get('content-type')).toContain('application/problem+json');
});

test('an unknown object is said to be unknown, and an unknown route points to the list of routes', async () => {
  const answer = await server.ask('object', { kind: 'ClusterRole', name: 'absent' });
  expect(answer).toMatchObject({ exists: false, revisions: [], summary: expect.stringContaining('absent') });
  const { status, body } = await server.request('absent');
  expect([status, body.detail]).toEqual([404, expect.stringContaining('openapi.json')]);
});

test('can says so when another authorizer allows what RBAC does not', async () => {
  const question = { subject: 'system:node:n1', groups: 'system:nodes', verb: 'list', resource: 'services' };
  const answer = await server.ask('can', question);
  expect(answer).toMatchObject({ allowed: false, apiServer: { allowed: true, agrees: false } });
  expect(`${answer.summary} ${answer.evidence.notes}`).toMatch(/authorizer/);
});

test('OpenAPI lists every question, and answers keep to their schemas', async () => {
  const { paths } = await server.ask('openapi.json');
  for (const { name } of QUESTIONS) expect(Object.keys(paths)).toContainEqual(expect.stringMatching(`/${name}$`));
  for (const [name, query] of Object.entries({
    'who-can': SECRETS,
    can: { ...SECRETS, subject: 'ann' },
    subject: { subject: 'ann' },
    changes: {},
    object: { kind: 'ClusterRole', name: 'reader' },
    objects: {},
    overview: {},
    clusters: {},
  })) {
    const answer = await server.ask(name, query);
    expect(QUESTIONS.find((question) => question.name === name).answer.parse(answer)).toEqual(answer);
  }
});

describe('the local server', () => {
  const statusWith = (path, headers) =>
    new Promise((resolve, reject) =>
      request(server.url + path, { headers }, (response) => resolve(response.destroy().statusCode))
        .on('error', reject)
        .end(),
    );

  test.each(['/api/v1/clusters', '/api/v1/watch', '/who-can'])('keeps %s from other sites', async (path) => {
    for (const headers of [
      { Host: `other.example:${server.port}` },
      { Host: `localhost.other.example:${server.port}` },
      { Origin: 'https://other.example' },
      { Origin: `http://127.0.0.1:${server.port + 1}` },
      { Origin: 'null' },
    ]) {
      expect(await statusWith(path, headers), JSON.stringify(headers)).toBe(403);
    }
  });

  test('answers under each of its loopback names', async () => {
    for (const name of ['127.0.0.1', 'localhost', '[::1]']) {
      const Host = `${name}:${server.port}`;
      expect(await statusWith('/api/v1/clusters', { Host, Origin: `http://${Host}` })).toBe(200);
    }
  });

  test('starts without a kubeconfig, and says what to do', async () => {
    const empty = await startRolecall();
    const [clusters, whoCan] = [await empty.ask('clusters'), await empty.request('who-can', SECRETS)];
    await empty.stop();
    expect(clusters.items).toEqual([]);
    expect(whoCan.body.detail).toMatch(/kubeconfig/);
  });
});

describe('a command that cannot work says why in one line, and exits 2', () => {
  const fileWith = (content) => {
    const file = join(scratchFolder(), 'file');
    writeFileSync(file, content);
    return file;
  };
  const serve = (...flags) => ['serve', '--port', '0', ...flags];
  const ask = (...flags) => ['who-can', 'get', 'secrets', ...flags];

  async function expectRefusal(args, cause) {
    const { status, stdout, stderr } = await rolecall(args);
    expect(stderr.trim().split('\n')).toEqual([expect.stringMatching(cause)]);
    expect([status, stdout]).toEqual([2, '']);
  }

  test.each([
    ['a busy port', () => ['serve', '--port', String(server.port)], /in use.*--port/],
    ['a port out of range', () => ['serve', '--port', '70000'], /port/],
    ['a database that cannot be written', () => serve('--db', join(fileWith(''), 'history.db')), /history\.db.*--db/],
    ['a kubeconfig that is missing', () => serve('--kubeconfig', '/absent/config'), /absent\/config/],
    ['a kubeconfig that is not YAML', () => serve('--kubeconfig', fileWith('a: [')), /kubeconfig/],
    ['an unknown context', () => serve('--kubeconfig', plane.kubeconfig(), '--context', 'lob'), /lob.*lab/],
    ['a question without a kubeconfig', () => ask(), /kubeconfig/],
    ['a question to a missing database', () => ask('--db', join(scratchFolder(), 'absent.db')), /absent\.db/],
    [
      'a question to a server that is down',
      async () => ask('--server', `http://127.0.0.1:${await freePort()}`),
      /reach/,
    ],
    ['a misspelt resource', () => ['who-can', 'get', 'secerts', '--server', server.url], /did you mean.*secrets/i],
    ['an unknown format', () => ask('--server', server.url, '-o', 'xml'), /xml/],
  ])('%s', async (_, args, cause) => expectRefusal(await args(), cause));

  test('a file that is not a database, which is left as it was', async () => {
    const content = 'Notes that someone cares about.\n'.repeat(100);
    const file = fileWith(content);
    await expectRefusal(serve('--db', file), /not a database/);
    expect(readFileSync(file, 'utf8')).toBe(content);
  });
});

describe('a question on the command line', () => {
  const whoCan = (...flags) => rolecall(['who-can', 'get', 'secrets', ...flags]);

  test('gives the API’s answer from a server, from its database and from the current context', async () => {
    const { items } = await server.ask('who-can', SECRETS);
    expect(holders({ items })).toEqual(['User/ann']);
    for (const [flags, env] of [
      [['--server', server.url], {}],
      [['--db', server.db], {}],
      [[], { KUBECONFIG: plane.kubeconfig() }],
      [[], { ROLECALL_SERVER: server.url }],
    ]) {
      const { status, stdout } = await rolecall(['who-can', 'get', 'secrets', '-n', 'prod', '-o', 'json', ...flags], {
        env,
      });
      expect([status, JSON.parse(stdout).items, JSON.parse(stdout).evidence.complete]).toEqual([0, items, true]);
    }
  });

  test('leads a table with the sentence, and shows a control character without obeying it', async () => {
    const { summary } = await server.ask('who-can', { ...SECRETS, namespace: '*' });
    const { stdout } = await whoCan('-A', '--server', server.url);
    expect(stdout.split('\n')[0]).toBe(summary);
    expect(stdout).toMatch(/User +ann +get +RoleBinding prod\/reader → ClusterRole reader/);
    expect(stdout).toContain('hidden');
    expect(stdout).not.toContain(ESCAPE);
  });

  test('prints nothing but rows as CSV, with formulas defused', async () => {
    const { stdout } = await whoCan('-n', 'default', '--server', server.url, '-o', 'csv');
    expect(stdout).toMatch(/^Kind,Namespace,Name,/);
    expect(stdout).toContain("\nUser,,'=1+1,get,");
  });

  test.each([
    ['ann', 0],
    ['ben', 1],
  ])('can %s exits %i', async (name, status) => {
    expect((await rolecall(['can', name, 'get', 'secrets', '-n', 'prod', '--server', server.url])).status).toBe(status);
  });
});
