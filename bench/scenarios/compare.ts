import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Manifest, ROOT, scratchFolder, startRolecall } from '@/e2e/harness';
import { residentMb, timed } from '../measuring';
import type { Measure, Scenario } from '../scenario';
import { tenants } from '../tenants';

const BINDINGS = 10_000;
const DEFAULT_ROLES = join(ROOT, 'demo/incidents/baseline/default-rbac.yaml');
const SAMPLE_MS = 10;

/** The same cluster with some of its RoleBindings given to another role. */
const rebound = (objects: Manifest[], every: number, roleFor: (name: string) => string) =>
  objects.map((object, index) => {
    if (object.kind !== 'RoleBinding' || index % every !== 0) return object;
    const name = roleFor((object.roleRef as { name: string }).name);
    return { ...object, roleRef: { kind: 'ClusterRole', name } };
  });

export default {
  description: 'comparing two clusters of 10,000 bindings',
  async run() {
    const folder = scratchFolder('compare');
    const objects = tenants(BINDINGS);
    const other = (name: string) => (name === 'edit' ? 'view' : 'edit');
    const clusters = { left: objects, drifted: rebound(objects, 100, other), unlike: rebound(objects, 1, other) };
    const args = Object.entries(clusters).flatMap(([name, items]) => {
      const file = join(folder, `${name}.json`);
      writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
      return [file, DEFAULT_ROLES].flatMap((path) => ['--from', `${name}=${path}`]);
    });
    const server = await startRolecall({ args });
    try {
      const measures: Measure[] = [];
      for (const [right, label, least] of [
        ['unlike', 'every binding differs', 3000],
        ['drifted', 'one binding in 100 differs', 30],
      ] as const) {
        // The import's own peak is higher than the comparison's, so the memory is sampled.
        const samples = [await residentMb(server.process.pid)];
        const sampling = setInterval(async () => samples.push(await residentMb(server.process.pid)), SAMPLE_MS);
        const value = await timed(async () => {
          const { items, total } = await server.ask('compare', { 'left.cluster': 'left', 'right.cluster': right });
          assert(total >= least && items.length === Math.min(total, 100), `${total} subjects differ`);
        }).finally(() => clearInterval(sampling));
        const growth = Math.max(...samples) - (samples[0] ?? 0);
        measures.push(
          { name: `First page, ${label}`, unit: 'ms', value, target: { atMost: 2000 } },
          { name: `More memory, ${label}`, unit: 'MB', value: growth, target: { atMost: 200 } },
        );
      }
      return measures;
    } finally {
      await server.kill();
    }
  },
} satisfies Scenario;
