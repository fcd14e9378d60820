import clsx from 'clsx';
import type { Mark, MarkKind } from './geometry';

/** Each kind has a shape of its own, so that colour never tells them apart alone. */
export const LOOKS: Record<MarkKind, { label: string; colour: string; path: string }> = {
  created: { label: 'created', colour: 'text-good', path: 'M0-5L5.500 4.500H-5.500Z' },
  updated: { label: 'updated', colour: 'text-accent', path: 'M-4.500 0a4.500 4.500 0 1 0 9 0a4.500 4.500 0 1 0-9 0' },
  deleted: { label: 'deleted', colour: 'text-bad', path: 'M0 5L5.500-4.500H-5.500Z' },
  found: { label: 'found when recording began', colour: 'text-muted', path: 'M-4-4H4V4H-4Z' },
  'no-op': { label: 'changed nothing', colour: 'text-muted', path: 'M-1.500-5H1.500V5H-1.500Z' },
  refused: { label: 'refused', colour: 'text-warn', path: 'M0-5.500L5.500 0L0 5.500L-5.500 0Z' },
};

export function Glyph({ kind, inferred, x = 0, y = 0 }: Pick<Mark, 'kind' | 'inferred'> & { x?: number; y?: number }) {
  const { colour, path } = LOOKS[kind];
  return (
    <path
      d={path}
      data-mark={inferred ? `${kind} inferred` : kind}
      transform={`translate(${x} ${y})`}
      strokeWidth={1.5}
      strokeLinejoin="round"
      className={clsx('stroke-current', colour, inferred ? 'fill-surface' : 'fill-current')}
    />
  );
}

export const GlyphIcon = (mark: Pick<Mark, 'kind' | 'inferred'>) => (
  <svg aria-hidden="true" viewBox="-7 -7 14 14" className="size-3 shrink-0">
    <Glyph {...mark} />
  </svg>
);
