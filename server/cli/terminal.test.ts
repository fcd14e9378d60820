import { expect, it } from 'vitest';
import { formatTable } from './terminal';

it('shows the control characters in a name, and does not obey them', () => {
  expect(formatTable({ columns: ['Name'], rows: [['a\u001b[2J\nb\u202e']] })).toBe('NAME\na\\u001b[2J\\u000ab\\u202e');
});

it('aligns wide characters, and leaves out an empty column', () => {
  const rows = [
    ['運用', '', 'get'],
    ['alice', undefined, 'list'],
  ];
  expect(formatTable({ columns: ['Name', 'Namespace', 'Verb'], rows })).toBe('NAME    VERB\n運用    get\nalice   list');
});
