import * as z from 'zod';
import * as p from './parameters';
import { defineQuestion } from './question';
import { listShape } from './shapes';

export const completionsQuestion = defineQuestion({
  name: 'completions',
  title: 'Completions',
  description: 'List the values that a parameter can take in this cluster, best match first.',
  parameters: z.object({
    cluster: p.cluster,
    field: p
      .oneOf(['verb', 'resource', 'namespace', 'subject', 'manager', 'role'])
      .describe('verb, resource, namespace, subject, manager or role.'),
    q: p.text.optional().describe('What has been typed so far.'),
    ...p.paging,
  }),
  positional: ['field', 'q'],
  examples: ['resource pods/'],
  answer: listShape(z.object({ value: z.string(), detail: z.string().optional() }), {}),
  table: ({ items }) => ({ columns: ['Value', 'Detail'], rows: items.map(({ value, detail }) => [value, detail]) }),
});
