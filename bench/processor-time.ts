import assert from 'node:assert/strict';
import { join } from 'node:path';
import { ROOT, run, scratchFolder } from '@/e2e/harness';

/** Runs a shell command under GNU time, which counts all of its threads and processes. `args` are its $1, $2… */
export async function costOf(command: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, HOME: scratchFolder('home') };
  const timed = ['-f', '%U %S %M', '/bin/sh', '-c', command, 'sh', ...args];
  const { status, stdout, stderr } = await run('/usr/bin/time', timed, { env });
  assert.equal(status, 0, stderr);
  const [user = 0, system = 0, kibibytes = 0] = (stderr.trimEnd().split('\n').at(-1) ?? '').split(' ').map(Number);
  return { stdout, seconds: user + system, residentMb: (kibibytes * 1024) / 1e6 };
}

/** The cost of a `rolecall` command, and the JSON that it prints. */
export async function costOfRolecall(...args: string[]) {
  const cost = await costOf('exec "$@" -o json', process.execPath, join(ROOT, 'bin/rolecall.js'), ...args);
  return { ...cost, answer: JSON.parse(cost.stdout) };
}
