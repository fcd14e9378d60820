import { appendFileSync, copyFileSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Store } from '@/server/store/store';
import { followLog } from './follow-log';

const refusal = JSON.parse(
  readFileSync('demo/incidents/006-ci-broke/audit.jsonl', 'utf8')
    .split('\n')
    .find((line) => line.includes('"code":403')),
);

it('loses no line and counts none twice, through every kind of rotation and a restart', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'follow-'));
  const path = join(folder, 'audit.log');
  const store = await Store.open(':memory:');
  const warnings = [];
  let written = 0;
  const line = () => `${JSON.stringify({ ...refusal, auditID: `event-${written++}` })}\n`;
  const allArrive = () =>
    vi.waitFor(
      async () => expect(await store.db.selectFrom('audit_refusals').selectAll().execute()).toHaveLength(written),
      { timeout: 30_000 },
    );
  function start() {
    const stopping = new AbortController();
    const ended = followLog({ store, cluster: 'lab', path, warn: (each) => warnings.push(each) }, stopping.signal);
    return async () => {
      stopping.abort();
      await ended;
    };
  }
  let stop = start();
  onTestFinished(async () => {
    await stop();
    rmSync(folder, { recursive: true });
  });
  await vi.waitFor(() => expect(warnings).toEqual([expect.stringContaining('no such file')]), { timeout: 30_000 });

  writeFileSync(path, line());
  await allArrive();

  const [whole, halved] = [line(), line()];
  appendFileSync(path, whole + halved.slice(0, 100));
  written--;
  await allArrive();
  written++;
  appendFileSync(path, halved.slice(100));
  await allArrive();

  renameSync(path, join(folder, 'elsewhere'));
  appendFileSync(join(folder, 'elsewhere'), line());
  writeFileSync(path, line());
  await allArrive();

  appendFileSync(path, line());
  copyFileSync(path, `${path}.1`);
  writeFileSync(path, line() + line() + line());
  await allArrive();

  await stop();
  appendFileSync(path, line());
  writeFileSync(join(folder, 'audit-2026-01-01T00-00-00.000.log.gz'), gzipSync(readFileSync(path)));
  writeFileSync(join(folder, 'audit-2026-01-01T00-01-00.000.log'), line());
  rmSync(path);
  writeFileSync(path, line());
  stop = start();
  await allArrive();
  expect(warnings.filter((warning) => !warning.includes('no such file'))).toEqual([]);
});
