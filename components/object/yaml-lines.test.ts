import { expect, it } from 'vitest';
import { diffLines, ownedLines, toYaml } from './yaml-lines';

const owner = (manager, ...path) => ({ manager, path, field: path.join('.'), operation: 'Update' });
const owners = (manifest, fields) =>
  ownedLines(toYaml(manifest), fields).map(({ text, owners, startsField }) => [
    text,
    owners.map(({ manager }) => manager).join(),
    startsField,
  ]);

it('gives every line of a field to its owners, and no key to whoever merely created its map', () => {
  const manifest = {
    subjects: [{ name: 'a', kind: 'User' }],
    metadata: { labels: { 'example.com/team': 'x', unowned: 'y' }, annotations: { note: 'one\ntwo: 2\n' } },
  };
  const fields = [
    owner('helm', 'subjects'),
    owner('argo', 'subjects'),
    owner('helm', 'metadata', 'labels'),
    owner('kubectl', 'metadata', 'labels', 'example.com/team'),
    owner('notes', 'metadata', 'annotations', 'note'),
  ];
  expect(owners(manifest, fields)).toEqual([
    ['metadata:', '', false],
    ['  annotations:', '', false],
    ['    note: |', 'notes', true],
    ['      one', 'notes', false],
    ['      two: 2', 'notes', false],
    ['  labels:', 'helm', true],
    ['    example.com/team: x', 'kubectl', true],
    ["    unowned: 'y'", '', true],
    ['subjects:', 'helm,argo', true],
    ['- kind: User', 'helm,argo', false],
    ['  name: a', 'helm,argo', false],
  ]);
});

it('tells the items of a list apart', () => {
  const lines = owners({ finalizers: ['a', 'b'], rules: [] }, [owner('second', 'finalizers', 1), owner('r', 'rules')]);
  expect(lines.map(([, manager]) => manager)).toEqual(['', '', 'second', 'r']);
});

it('shows a change with its surroundings, and counts the lines that it leaves out', () => {
  const before = Array.from({ length: 40 }, (_, line) => `${line}\n`).join('');
  const lines = diffLines(before, before.replace('20\n', 'twenty\n'));
  expect(lines.filter(({ sign }) => sign !== ' ').map(({ sign, text }) => sign + text)).toEqual([
    '…14 unchanged',
    '-20',
    '+twenty',
    '…13 unchanged',
  ]);
  expect(diffLines(before, before)).toEqual([]);
  expect(diffLines('', 'a\n')).toEqual([{ sign: '+', text: 'a' }]);
});

it('replaces one text with the other when they have nothing in common', () => {
  const text = (prefix) => Array.from({ length: 2000 }, (_, line) => `${prefix}${line}\n`).join('');
  expect(diffLines(text('a'), text('b'))).toHaveLength(4000);
});
