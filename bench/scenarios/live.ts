import assert from 'node:assert/strict';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { subjectKey } from '@/domain/rbac/subjects';
import {
  type ControlPlane,
  collectionPath,
  type Json,
  output,
  type RolecallServer,
  roleBinding,
  startRolecall,
  tool,
  until,
  user,
} from '@/e2e/harness';
import { median, peakResidentMb, timed, timeEach } from '../measuring';
import type { Measure, Scenario } from '../scenario';
import { startTenantCluster, tenantNamespace } from '../tenants';

const BINDINGS = 10_000;
const STARTS = 3;
const QUESTIONS = 100;
const WRITES = 200;
const GET_ALL = ['get', 'roles,rolebindings,clusterroles,clusterrolebindings', '-A', '-o', 'json'];
const WHO_CAN = { verb: 'get', resource: 'secrets', namespace: '*' };

/** Each start has an empty database. It alternates with the baseline, so that both meet the same load. */
async function firstAnswer(plane: ControlPlane): Promise<Measure> {
  const [ours, kubectl]: [number[], number[]] = [[], []];
  for (let run = 0; run < STARTS; run++) {
    kubectl.push(await timed(() => plane.kubectl(GET_ALL)));
    const start = performance.now();
    const server = await startRolecall({ kubeconfig: plane.kubeconfig() });
    await until(async () => (await server.ask('who-can', WHO_CAN)).evidence.complete);
    ours.push(performance.now() - start);
    await server.kill();
  }
  return {
    name: 'Start to first complete answer',
    unit: 'ms',
    value: median(ours),
    baseline: { name: 'kubectl get', value: median(kubectl) },
    target: { atMost: 0.75 },
  };
}

async function whoCan(plane: ControlPlane, server: RolecallServer): Promise<Measure> {
  const script = join(import.meta.dirname, '../who-can.jq');
  const pipeline = `"$1" ${GET_ALL.join(' ')} | "$2" -f "$3" --arg verb ${WHO_CAN.verb} --arg resource ${WHO_CAN.resource}`;
  const env = { HOME: plane.folder, KUBECONFIG: plane.kubeconfig() };
  let expected: string[] = [];
  const baseline = await timeEach(STARTS, async () => {
    expected = JSON.parse(
      await output('/bin/sh', ['-c', pipeline, 'sh', tool('kubectl'), tool('jq'), script], { env }),
    );
  });
  const { items } = await server.ask('who-can', { ...WHO_CAN, limit: 10_000 });
  assert.deepEqual(new Set(items.map(({ subject }: Json) => subjectKey(subject))), new Set(expected));

  // A write before each question keeps any cache from answering it.
  const ours: number[] = [];
  for (let run = 0; run < QUESTIONS; run++) {
    const probe = roleBinding(tenantNamespace(run), 'probe', 'ClusterRole/view', [user('probe')]);
    await plane.admin.create(probe);
    ours.push(await timed(() => server.ask('who-can', WHO_CAN)));
  }
  return {
    name: `who-can in any namespace (first page of ${expected.length} subjects), p50`,
    unit: 'ms',
    value: median(ours),
    baseline: { name: 'kubectl and jq', value: median(baseline) },
    target: { atLeast: 50 },
    speedup: true,
  };
}

/** The same writes are timed on both streams, from just before each is sent. */
async function writeToEvent(plane: ControlPlane, server: RolecallServer): Promise<Measure> {
  const binding = (name: string) => roleBinding(tenantNamespace(0), name, 'ClusterRole/edit', [user(name)]);
  const path = collectionPath(binding('any'));
  const { metadata } = await plane.admin.get(path);
  const watch = await plane.admin.open('GET', `${path}?watch=1&resourceVersion=${metadata.resourceVersion}`);
  const seenAt = new Map<string, number>();
  createInterface(watch)
    .on('line', (line) => seenAt.set(JSON.parse(line).object.metadata.name, performance.now()))
    .on('error', () => {});
  const stream = await server.watch({ namespace: tenantNamespace(0) });

  const [ours, bare]: [number[], number[]] = [[], []];
  for (let run = 0; run < WRITES; run++) {
    const name = `write-${run}`;
    const sentAt = performance.now();
    await plane.admin.create(binding(name));
    ours.push((await stream.waitFor(({ object }) => object.name === name)).receivedAt - sentAt);
    bare.push((await until(() => seenAt.get(name) ?? false)) - sentAt);
  }
  stream.close();
  watch.destroy();
  return {
    name: 'Write to stream event, p50',
    unit: 'ms',
    value: median(ours),
    baseline: { name: 'bare watch', value: median(bare) },
    target: { atMost: 3 },
  };
}

export default {
  description: 'a real control plane with 10,000 bindings',
  async run() {
    const plane = await startTenantCluster(BINDINGS);
    let server: RolecallServer | undefined;
    try {
      const start = await firstAnswer(plane);
      server = await startRolecall({ kubeconfig: plane.kubeconfig() });
      // Memory counts with the page server loaded, as it is once anyone has opened a browser.
      assert.equal((await fetch(server.page('who-can'))).status, 200);
      const measures = [start, await whoCan(plane, server), await writeToEvent(plane, server)];
      const value = await peakResidentMb(server.process.pid);
      return [...measures, { name: 'Peak resident memory', unit: 'MB', value, target: { atMost: 350 } }];
    } finally {
      await Promise.all([server?.kill(), plane.stop()]);
    }
  },
} satisfies Scenario;
