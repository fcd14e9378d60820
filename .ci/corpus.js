// Imports each entry of a folder of public files, and compares the counts with those in its SOURCES.md.
// Then explains each error in its forbidden.jsonl, and compares what was read with what is expected there.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';

const KINDS = { CR: 'ClusterRole', CRB: 'ClusterRoleBinding', R: 'Role', RB: 'RoleBinding', SA: 'ServiceAccount' };

/** OLM makes an account, and a role and a binding for each account in each of the two lists. */
function countsOfOperator(contents) {
  const accountsIn = (list) =>
    new RegExp(`; ${list}: ([^;]+)`)
      .exec(contents)[1]
      .replace(/ \(.*?\)/g, '')
      .split(', ');
  const [local, wide] = [accountsIn('permissions'), accountsIn('clusterPermissions')];
  const accounts = new Set([...local, ...wide]).size;
  return {
    Role: local.length,
    RoleBinding: local.length,
    ClusterRole: wide.length,
    ClusterRoleBinding: wide.length,
    ServiceAccount: accounts,
  };
}

function expectedOf(contents) {
  if (contents.includes('1 ClusterServiceVersion')) return countsOfOperator(contents);
  const counted = contents.matchAll(/(?:: |, )(\d+) (CRB|CR|RB|R|SA|Group|other|event)s?\b/g);
  return Object.fromEntries(Array.from(counted, ([, amount, word]) => [KINDS[word] ?? word, Number(amount)]));
}

/** The table counts a Namespace as "other". */
function countsOf({ objects: { Namespace = 0, ...objects }, skippedKinds, auditEvents }) {
  const other = Object.values(skippedKinds).reduce((sum, amount) => sum + amount, Namespace);
  return { ...objects, ...(other && { other }), ...(auditEvents && { event: auditEvents }) };
}

const folder = process.argv[2];
const rows = [...readFileSync(join(folder, 'SOURCES.md'), 'utf8').matchAll(/^\| `(.+?)` \|.*\| (.+) \|$/gm)];
assert.notEqual(rows.length, 0, 'SOURCES.md lists no files');
for (const [, file, contents] of rows) {
  const args = ['bin/rolecall.js', 'import', join(folder, file), '--db', ':memory:', '-o', 'json'];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  const expected = expectedOf(contents);
  if (Object.keys(expected).length === 0) {
    assert.equal(status, 2, file);
    assert.match(stderr, /holds no RBAC objects and no audit events/, file);
  } else {
    assert.equal(status, 0, stderr);
    assert.deepEqual({ file, ...countsOf(JSON.parse(stdout)) }, { file, ...expected });
  }
}
console.log(`All ${rows.length} entries of the corpus read as its table says.`);

const errors = readFileSync(join(folder, 'forbidden.jsonl'), 'utf8').trim().split('\n');
for (const { text, expected } of errors.map((line) => JSON.parse(line))) {
  // No kubeconfig, so that no cluster is read.
  const options = { input: text, encoding: 'utf8', env: { HOME: devNull } };
  const { stdout, stderr } = spawnSync(process.execPath, ['bin/rolecall.js', 'explain', '-', '-o', 'json'], options);
  assert.equal(stderr, '', text);
  const refusals = JSON.parse(stdout).items.map(({ refusal }) => refusal);
  assert.deepEqual(refusals, [expected]);
}
console.log(`All ${errors.length} errors of the corpus parse as expected.`);
