import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { globSync } from 'tinyglobby';

/** Next.js empties its folder as it starts, so this file outlives only a finished build. */
const STAMP = '.next/SOURCES_HASH';
const SOURCES = ['{app,components,domain,public}/**', '{next,postcss}.config.*', 'package-lock.json', 'tsconfig.json'];

const hash = createHash('sha256').update(process.env.ROLECALL_BASE_PATH ?? '');
for (const file of globSync(SOURCES, { ignore: '**/*.{test,fixture}.*' }).sort()) {
  hash.update(`\0${file}\0`).update(readFileSync(file));
}
const sources = hash.digest('hex');

if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== sources) {
  const next = createRequire(import.meta.url).resolve('next/dist/bin/next');
  const { status } = spawnSync(process.execPath, [next, 'build'], {
    stdio: 'inherit',
    env: { ...process.env, NEXT_TELEMETRY_DISABLED: '1' },
  });
  if (status === 0) writeFileSync(STAMP, sources);
  process.exitCode = status ?? 1;
}
