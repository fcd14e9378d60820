import clsx from 'clsx';
import type { ComponentProps } from 'react';

export const TONES = {
  neutral: 'bg-subtle text-muted',
  accent: 'bg-accent-soft text-accent',
  good: 'bg-good-soft text-good',
  bad: 'bg-bad-soft text-bad',
  warn: 'bg-warn-soft text-warn',
};

export type Tone = keyof typeof TONES;

/** The words carry the meaning; the tone only repeats it. */
export function Badge({ tone = 'neutral', className, ...props }: { tone?: Tone } & ComponentProps<'span'>) {
  return (
    <span
      className={clsx(
        'inline-flex h-5 shrink-0 items-center gap-1 whitespace-nowrap rounded px-1.5 font-medium font-sans text-xs [&_svg]:size-3',
        TONES[tone],
        className,
      )}
      {...props}
    />
  );
}
