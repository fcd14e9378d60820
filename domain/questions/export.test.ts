import { expect, test } from 'vitest';
import { toCsv, toMarkdown } from './export';

test('CSV quotes what needs it and spells out booleans', () => {
  expect(toCsv({ columns: ['A', 'B', 'C', 'D'], rows: [['say "a, b"\n', false, 0, undefined]] })).toBe(
    'A,B,C,D\n"say ""a, b""\n",false,0,\n',
  );
});

test.each(['=1+1', '+1', '-1', '@SUM(A1)'])('the name %s stays text in a spreadsheet', (name) => {
  expect(toCsv({ columns: ['Name'], rows: [[name]] })).toBe(`Name\n'${name}\n`);
});

test('Markdown carries the sentence, the caveats, the rows as text, and the link', () => {
  const answer = { summary: '1 subject can get *.', evidence: { complete: false, notes: ['Roles are not recorded.'] } };
  const table = { columns: ['Name', 'Verbs'], rows: [['a|b <i>\n[c](d)', null]] };
  expect(toMarkdown(answer, table, 'http://127.0.0.1:7447/who-can?verb=get').split('\n')).toEqual([
    '**1 subject can get \\*.**',
    '',
    '- This answer is incomplete.',
    '- Roles are not recorded.',
    '',
    '| Name | Verbs |',
    '| --- | --- |',
    '| a\\|b \\<i\\> \\[c\\](d) |  |',
    '',
    '[Open in Rolecall](<http://127.0.0.1:7447/who-can?verb=get>)',
    '',
  ]);
});
