import type { Band } from '../timeline/timeline';
import type { GapItem } from './gap-line';

export const gapBands = (gaps: readonly GapItem[]) =>
  gaps.map(
    ({ since, until, filled }): Band => ({
      kind: filled ? 'filled' : 'gap',
      since: Date.parse(since),
      until: until ? Date.parse(until) : Infinity,
    }),
  );
