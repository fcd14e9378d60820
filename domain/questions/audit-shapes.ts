import * as z from 'zod';
import { timestamp } from './shapes';

export const writerFields = { user: z.string().optional(), manager: z.string().optional() };

export const markShape = z
  .object({
    ...writerFields,
    type: z.enum(['created', 'updated', 'deleted', 'no-op', 'unknown', 'refused']),
    since: timestamp,
    until: timestamp,
    count: z.number(),
  })
  .meta({ id: 'Mark', description: 'Requests counted per writer and slice of time, for drawing a timeline.' });

export const refusedShape = z
  .object({
    user: z.string(),
    verb: z.string(),
    resource: z.string(),
    name: z.string().optional(),
    namespace: z.string().optional(),
    count: z.number(),
    first: timestamp,
    last: timestamp,
    message: z.string().optional(),
    inferred: z.boolean().describe('Matched by timing, because the record lacks the object or its role.'),
  })
  .meta({ id: 'Refused', description: 'Repeats of one 403 that the object would have prevented.' });

export type AuditMark = z.output<typeof markShape>;
export type Refused = z.output<typeof refusedShape>;
