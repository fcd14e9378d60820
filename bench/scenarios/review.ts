import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  account,
  clusterRoleBinding,
  type Json,
  ROOT,
  type RolecallServer,
  rolecall,
  scratchFolder,
  startRolecall,
} from '@/e2e/harness';
import { median, timed } from '../measuring';
import type { Measure, Scenario } from '../scenario';
import { tenantNamespace, tenants } from '../tenants';

const STARTS = 3;
const DEFAULTS = join(ROOT, 'demo/incidents/baseline/default-rbac.yaml');

/** Each with a check that the search had real work to do. */
const QUESTIONS = {
  risks: {
    ask: (server: RolecallServer) => server.ask('risks'),
    found: ({ counts }: Json) => counts.critical + counts.high,
  },
  'indirect who-can': {
    ask: (server: RolecallServer) =>
      server.ask('who-can', { verb: 'get', resource: 'secrets', namespace: tenantNamespace(1), indirect: 1 }),
    found: ({ indirect }: Json) => indirect,
  },
};

/** With a cluster-admin account in one namespace of a hundred, paths run through most of the cluster. */
async function importTenants(bindings: number): Promise<string> {
  const folder = scratchFolder();
  const [dump, db] = [join(folder, 'dump.json'), join(folder, 'history.db')];
  const accounts = Array.from({ length: bindings / 1000 }, (_, index) =>
    account(tenantNamespace(index * 100), 'pipeline'),
  );
  const items = [...tenants(bindings), clusterRoleBinding('pipelines', 'cluster-admin', accounts)];
  writeFileSync(dump, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const { status, stderr } = await rolecall(['import', DEFAULTS, dump, '--cluster', 'bench', '--db', db]);
  assert.equal(status, 0, stderr);
  return db;
}

/** Times a question, and the slowest of the small requests that are sent one after another while it runs. */
async function underTraffic(
  server: RolecallServer,
  question: (typeof QUESTIONS)[keyof typeof QUESTIONS],
  least: number,
) {
  const small = () =>
    server.ask('can', { subject: 'someone', verb: 'get', resource: 'pods', namespace: tenantNamespace(2) });
  await small();
  let took: number | undefined;
  let longestWait = 0;
  const traffic = async () => {
    while (took === undefined) longestWait = Math.max(longestWait, await timed(small));
  };
  const asking = async () => {
    took = await timed(async () => {
      const answer = await question.ask(server);
      assert.equal(answer.items.length, 100);
      assert.ok(question.found(answer) >= least, `found only ${question.found(answer)}`);
    });
  };
  await Promise.all([traffic(), asking()]);
  return { took: took as number, longestWait };
}

/** Each start gives cold caches. */
async function measure(bindings: number) {
  const db = await importTenants(bindings);
  const runs = new Map(Object.keys(QUESTIONS).map((name) => [name, [] as { took: number; longestWait: number }[]]));
  let graphNodes = 0;
  for (let start = 0; start < STARTS; start++) {
    const server = await startRolecall({ db });
    try {
      for (const [name, question] of Object.entries(QUESTIONS)) {
        runs.get(name)?.push(await underTraffic(server, question, bindings / 100));
      }
      graphNodes = (await server.ask('graph', { role: 'view' })).nodes.length;
    } finally {
      await server.kill();
    }
  }
  const medianOf = (name: string, field: 'took' | 'longestWait') =>
    median((runs.get(name) ?? []).map((run) => run[field]));
  return { medianOf, graphNodes };
}

export default {
  description: 'risks and indirect who-can at 10,000 and 100,000 bindings',
  async run() {
    const [small, large] = [await measure(10_000), await measure(100_000)];
    const measures = Object.keys(QUESTIONS).flatMap((name): Measure[] => [
      {
        name: `${name}, first page at 10,000`,
        unit: 'ms',
        value: small.medianOf(name, 'took'),
        target: { atMost: 2000 },
      },
      {
        name: `${name}, first page at 100,000`,
        unit: 'ms',
        value: large.medianOf(name, 'took'),
        baseline: { name: 'at 10,000', value: small.medianOf(name, 'took') },
        target: { atMost: 15 },
      },
      {
        name: `Slowest other request during ${name} at 100,000`,
        unit: 'ms',
        value: large.medianOf(name, 'longestWait'),
        baseline: { name, value: large.medianOf(name, 'took') },
        target: { atMost: 0.1 },
      },
    ]);
    return [
      ...measures,
      { name: 'Nodes in the graph of view at 100,000', unit: '', value: large.graphNodes, target: { atMost: 50 } },
    ];
  },
} satisfies Scenario;
