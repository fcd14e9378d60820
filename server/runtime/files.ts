import { existsSync } from 'node:fs';
import { groupBy } from '@/domain/collections';
import { clusterName } from '@/domain/intake/parameters';
import { FILES_CLUSTER, type ImportReport } from '@/domain/intake/report';
import { Problem } from '@/domain/problem';
import { type ImportOptions, importEvidence } from '@/server/intake/import-evidence';
import { listFiles } from '@/server/intake/paths';
import type { Input } from '@/server/intake/read-in-worker';
import { Store } from '@/server/store/store';
import { log } from './log';
import { progressLine } from './progress-line';

const STANDARD_INPUT = '-';

/** Reads `[NAME=]PATH`. A path may hold "=" itself, as Azure's log exports do, so one that exists is taken whole. */
export function parseNamedPath(text: string): { cluster?: string; path: string } {
  const [, cluster, path] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  return path && clusterName.safeParse(cluster).success && !existsSync(text) ? { cluster, path } : { path: text };
}

/** Fails before anything is read or stored if a path is wrong. */
async function inputsOf(paths: readonly string[]): Promise<Input[]> {
  const files: Input[] = await listFiles(paths.filter((path) => path !== STANDARD_INPUT));
  if (!paths.includes(STANDARD_INPUT)) return files;
  if (process.stdin.isTTY) throw new Problem(400, 'No input', '"-" reads standard input, and nothing is piped to it.');
  return [...files, { name: 'standard input', found: false, bytes: process.stdin }];
}

/** Imports with a line of progress on the terminal. */
async function importInputs(store: Store, inputs: readonly Input[], options: ImportOptions): Promise<ImportReport> {
  const sizes = inputs.map((input) => ('path' in input ? input.size : undefined) ?? Number.NaN);
  const progress = progressLine(sizes.reduce((sum, size) => sum + size, 0));
  try {
    return await importEvidence(store, inputs, { ...options, onProgress: progress.show });
  } finally {
    progress.clear();
  }
}

/** Imports each `--from`, and prints its warnings. */
export async function importFrom(store: Store, from: readonly string[], usage: boolean): Promise<ImportReport[]> {
  const byCluster = groupBy(from.map(parseNamedPath), ({ cluster }) => cluster ?? FILES_CLUSTER);
  const imports = await Promise.all(
    Array.from(byCluster, async ([cluster, named]) => ({
      cluster,
      inputs: await inputsOf(named.map(({ path }) => path)),
    })),
  );
  const reports: ImportReport[] = [];
  for (const { cluster, inputs } of imports) {
    const report = await importInputs(store, inputs, { cluster, usage });
    for (const warning of report.warnings) log.warn(warning);
    reports.push(report);
  }
  return reports;
}

export async function importFiles(database: string, paths: readonly string[], options: ImportOptions) {
  const inputs = await inputsOf(paths);
  const store = await Store.open(database);
  try {
    return await importInputs(store, inputs, options);
  } finally {
    await store.close();
  }
}
