import type { AuditMark } from '@/domain/questions/audit-shapes';
import type { Mark } from '../timeline/geometry';

/** A write whose effect is unknown is drawn as an update that is only inferred. */
export const toMark = ({ type, since, until, count }: AuditMark, lane: string): Mark => ({
  lane,
  kind: type === 'unknown' ? 'updated' : type,
  inferred: type === 'unknown',
  at: Date.parse(until),
  ...(count > 1 && { count, since: Date.parse(since) }),
});
