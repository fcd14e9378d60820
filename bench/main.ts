import { readdirSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';
import { basename } from 'node:path';
import { meetsTarget, table } from './report';
import type { Scenario } from './scenario';

const FOLDER = new URL('scenarios/', import.meta.url);

const known = readdirSync(FOLDER).flatMap((file) => (file.endsWith('.ts') ? [basename(file, '.ts')] : []));
const named = process.argv.slice(2);
const unknown = named.find((name) => !known.includes(name));
if (unknown) {
  console.error(`No scenario is named ${unknown}. Usage: npm run bench -- [${known.join(' | ')}]…`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}`);
for (const name of named.length > 0 ? named : known) {
  const scenario: Scenario = (await import(new URL(`${name}.ts`, FOLDER).href)).default;
  console.log(`\n${name}: ${scenario.description}\n`);
  if (scenario.optIn && !named.includes(name)) {
    console.log(`Slow, so run only by name: npm run bench -- ${name}`);
    continue;
  }
  const measures = await scenario.run();
  console.log(table(measures));
  if (!measures.every(meetsTarget)) process.exitCode = 1;
}
