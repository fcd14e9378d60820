import * as z from 'zod';
import { RISK_TYPES, SEVERITIES } from '../review/risks/finding';
import { refShape, subjectShape } from './shapes';

export const riskShape = z
  .object({
    id: z.string().describe('The same for as long as the finding stands.'),
    type: z.enum(RISK_TYPES),
    severity: z.enum(SEVERITIES),
    summary: z.string(),
    reason: z.string(),
    remedy: z.string(),
    object: refShape.describe('The binding or role to change.'),
    subject: subjectShape.optional(),
    role: refShape.optional(),
  })
  .meta({ id: 'Risk' });

export type Risk = z.output<typeof riskShape>;
