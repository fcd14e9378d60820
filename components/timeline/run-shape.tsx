import { count } from '@/domain/wording';
import { formatTime, type Zone } from '../time/format';
import { formatNumber } from '../ui/format-number';
import type { Run } from './geometry';
import { Glyph, LOOKS } from './glyph';

/** The height in a lane at which marks sit. */
export const BASELINE = 26;

/** One mark as its glyph; several as a capsule with a stroke for each, under their number. */
export function RunShape({ run, zone }: { run: Run; zone: Zone }) {
  const { left, right, last, strokes, spreads } = run;
  if (run.count === 1) {
    return (
      <>
        <title>{`${LOOKS[last.kind].label}${last.inferred ? ' (inferred)' : ''}, ${formatTime(last.at, zone)}`}</title>
        <circle cx={right} cy={BASELINE} r={11} className="fill-transparent" />
        <Glyph kind={last.kind} inferred={last.inferred} x={right} y={BASELINE} />
      </>
    );
  }
  return (
    <>
      <title>{`${count(run.count, 'event')} from ${formatTime(run.since, zone)} to ${formatTime(run.until, zone)}. Click to zoom in.`}</title>
      <rect
        x={left - 5.5}
        y={BASELINE - 7.5}
        width={right - left + 11}
        height={15}
        rx={5}
        className="fill-surface stroke-edge"
      />
      {spreads.map(([from, to]) => (
        <rect
          key={`${from} ${to}`}
          x={from}
          y={BASELINE - 4.5}
          width={to - from}
          height={9}
          className="fill-accent/55"
        />
      ))}
      {Array.from(strokes, ([x, { kind, inferred }]) => (
        <line
          key={x}
          {...{
            x1: x,
            x2: x,
            y1: BASELINE - (kind === 'deleted' ? 1 : 4.5),
            y2: BASELINE + (kind === 'created' ? 1 : 4.5),
          }}
          strokeWidth={2}
          strokeDasharray={inferred ? '1.500 1.500' : undefined}
          className={`stroke-current ${LOOKS[kind].colour}`}
        />
      ))}
      <text
        x={(left + right) / 2}
        y={BASELINE - 12}
        textAnchor="middle"
        className="fill-muted font-medium text-[0.625rem]"
      >
        ×{formatNumber(run.count)}
      </text>
    </>
  );
}
