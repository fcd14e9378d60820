'use client';

import clsx from 'clsx';
import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';

interface Props {
  /** Says what is inside, with a count. */
  label: ReactNode;
  defaultOpen?: boolean;
  children: ReactNode;
}

/** Its content costs nothing until it is opened. */
export function Fold({ label, defaultOpen = false, children }: Props) {
  const [choice, setChoice] = useState<boolean>();
  const isOpen = choice ?? defaultOpen;
  return (
    <div className="min-w-0 space-y-2">
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setChoice(!isOpen)}
        className="flex items-start gap-1 rounded py-0.5 text-left text-muted hover:text-ink"
      >
        <ChevronRight className={clsx('mt-[3px] transition-transform', isOpen && 'rotate-90')} />
        {label}
      </button>
      {isOpen && children}
    </div>
  );
}
