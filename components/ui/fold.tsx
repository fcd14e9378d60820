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
        className="flex min-h-6 items-center gap-1 rounded text-left text-muted hover:text-ink"
      >
        <ChevronRight className={clsx('transition-transform', isOpen && 'rotate-90')} />
        {label}
      </button>
      {isOpen && children}
    </div>
  );
}
