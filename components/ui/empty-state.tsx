import clsx from 'clsx';
import { CircleDashed, LoaderCircle, Lock, MessageCircleQuestionMark, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';

const KINDS = {
  'not-asked': { Icon: MessageCircleQuestionMark, title: 'Nothing asked yet' },
  'no-match': { Icon: SearchX, title: 'No match' },
  'not-permitted': { Icon: Lock, title: 'Not permitted' },
  'not-recorded': { Icon: CircleDashed, title: 'Not recorded' },
  syncing: { Icon: LoaderCircle, title: 'Still syncing' },
};

export type EmptyKind = keyof typeof KINDS;

/** "Nothing happened" has a solid frame; "nothing is known" has a dashed one. */
export function EmptyState({ kind, title, children }: { kind: EmptyKind; title?: string; children?: ReactNode }) {
  const { Icon, title: usualTitle } = KINDS[kind];
  const isUnknown = kind !== 'no-match' && kind !== 'not-asked';
  return (
    <div
      data-empty={kind}
      className={clsx(
        'flex flex-col items-center gap-1 px-4 py-8 text-center sm:py-12',
        isUnknown ? 'rounded-lg border border-edge border-dashed' : 'card',
      )}
    >
      <span className="mb-2 grid size-9 place-items-center rounded-full bg-subtle text-muted">
        <Icon className={clsx('size-4', kind === 'syncing' && 'motion-safe:animate-spin')} />
      </span>
      <p className="font-medium">{title ?? usualTitle}</p>
      <div className="max-w-xl space-y-3 text-muted">{children}</div>
    </div>
  );
}
