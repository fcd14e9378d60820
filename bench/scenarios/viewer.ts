import assert from 'node:assert/strict';
import { chunks } from '@/domain/collections';
import { subjectKey } from '@/domain/rbac/subjects';
import { type Json, namespace, roleBinding, startRolecall, user } from '@/e2e/harness';
import { median, timed } from '../measuring';
import type { Measure, Scenario } from '../scenario';
import { startTenantCluster, tenantNamespace } from '../tenants';

/** These fill the first 99 namespaces. Each of the others gets one binding, which keeps the set-up short. */
const BINDINGS = 1000;
const FILLED = 99;
const NAMESPACES = 5000;
const QUESTIONS = 300;
const OWN = tenantNamespace(42);

export default {
  description: 'the admin of one namespace among 5,000, on a real control plane',
  async run() {
    const plane = await startTenantCluster(BINDINGS);
    const others = Array.from({ length: NAMESPACES - FILLED }, (_, index) => tenantNamespace(FILLED + index));
    const fill = (name: string) =>
      plane.admin.createAll([namespace(name), roleBinding(name, 'owner', 'ClusterRole/admin', [user(name)])]);
    for (const some of chunks(others, 32)) await Promise.all(some.map(fill));
    await plane.admin.create(roleBinding(OWN, 'owner', 'ClusterRole/admin', [user('alice')]));
    const kubeconfig = plane.kubeconfig();
    const local = await startRolecall({ kubeconfig });
    const shared = await startRolecall({ kubeconfig, args: ['--auth', 'token'] });
    const alice = { Authorization: `Bearer ${plane.token('alice')}` };
    const question = (namespace: string) => ({ verb: 'get', resource: 'secrets', namespace, limit: 10_000 });

    /** The two alternate, so that both meet the same load. */
    async function compare(namespace: string, name: string): Promise<Measure> {
      const [limited, full]: [number[], number[]] = [[], []];
      const firstPage = { ...question(namespace), limit: undefined };
      for (let run = 0; run < QUESTIONS; run++) {
        full.push(await timed(() => local.ask('who-can', firstPage)));
        limited.push(await timed(() => shared.ask('who-can', firstPage, alice)));
      }
      const baseline = { name: 'the local user', value: median(full) };
      return { name, unit: 'ms', value: median(limited), baseline, target: { atMost: 2 } };
    }

    try {
      const first = await timed(() => shared.ask('who-can', question(OWN), alice));
      const holders = ({ items }: Json) =>
        items
          .filter(({ grants }: Json) => grants.some(({ binding }: Json) => binding.namespace === OWN))
          .map(({ subject }: Json) => subjectKey(subject));
      const expected = holders(await local.ask('who-can', question(OWN)));
      assert(expected.length > 1);
      assert.deepEqual(holders(await shared.ask('who-can', question('*'), alice)), expected);
      return [
        await compare(OWN, 'who-can in the own namespace, reviews cached, p50'),
        await compare('*', 'who-can in any namespace, reviews cached, p50'),
        { name: 'First answer, with its reviews', unit: 'ms', value: first },
      ];
    } finally {
      await Promise.all([local.kill(), shared.kill(), plane.stop()]);
    }
  },
} satisfies Scenario;
