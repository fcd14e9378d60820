import { OctagonAlert, TriangleAlert } from 'lucide-react';
import type { Risk } from '@/domain/questions/risk';
import { Badge } from '../ui/badge';

const TONES = { critical: 'bad', high: 'warn', medium: 'accent', low: 'neutral' } as const;

export const SeverityBadge = ({ severity, suffix = '' }: Pick<Risk, 'severity'> & { suffix?: string }) => (
  <Badge tone={TONES[severity]}>
    {severity === 'critical' && <OctagonAlert />}
    {severity === 'high' && <TriangleAlert />}
    {severity}
    {suffix}
  </Badge>
);
