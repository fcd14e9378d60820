import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { scratchFolder } from '@/e2e/harness/scratch';
import { findContexts } from './kubeconfig';

const CLEAN = `current-context: lab
clusters:
- {name: lab, cluster: {server: "https://lab.example:6443/"}}
users:
- {name: me, user: {token: s3cret}}
contexts:
- {name: lab, context: {cluster: lab, user: me}}
`;

function fileWith(text) {
  const file = join(scratchFolder(), 'config');
  writeFileSync(file, text);
  return file;
}

const read = (file) =>
  findContexts(file, []).map(({ name, server, load }) => [name, server, load().getCurrentUser()?.token]);
const LAB = [['lab', 'https://lab.example:6443', 's3cret']];

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['a byte order mark and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  ['an unused cluster without a server', CLEAN.replace('clusters:', '$&\n- {name: old, cluster: {server: ""}}')],
  ['an unused context without a cluster', `${CLEAN}- {name: old, context: {cluster: "", user: ""}}\n`],
])('%s changes nothing', (_, text) => {
  expect(read(fileWith(text))).toEqual(LAB);
});

test('in $KUBECONFIG the first file to define a name wins, and empty or missing files are passed over', () => {
  const files = [
    join(scratchFolder(), 'absent'),
    ...['# none yet\n', CLEAN, CLEAN.replace('s3cret', 'other')].map(fileWith),
  ];
  vi.stubEnv('KUBECONFIG', files.join(delimiter));
  expect(read(undefined)).toEqual(LAB);
});

test('a server without a scheme is refused, not misread', () => {
  expect(() => read(fileWith(CLEAN.replace('https://', '')))).toThrow(/context lab .*https:\/\//);
});

test('a syntax error gives its place without quoting the credentials', () => {
  const broken = fileWith(CLEAN.replace('s3cret}}', 's3cret}'));
  expect(() => read(broken)).toThrow(/Cannot read the kubeconfig .*\(\d+:\d+\)/);
  expect(() => read(broken)).not.toThrow(/s3cret/);
});
