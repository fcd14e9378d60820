import clsx from 'clsx';
import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { TONES, type Tone } from './badge';

const ICONS = { neutral: Info, accent: Info, good: CircleCheck, bad: CircleAlert, warn: TriangleAlert };

export function Callout({ tone = 'neutral', title, children }: { tone?: Tone; title?: string; children?: ReactNode }) {
  const Icon = ICONS[tone];
  return (
    <div className={clsx('flex gap-2.5 rounded-lg border border-current/15 px-3 py-2.5', TONES[tone])}>
      <Icon className="mt-[3px]" />
      <div className="min-w-0 flex-1 space-y-0.5">
        {title && <p className="font-medium">{title}</p>}
        {children && <div className="text-ink">{children}</div>}
      </div>
    </div>
  );
}
