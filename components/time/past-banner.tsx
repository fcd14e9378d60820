'use client';

import { History } from 'lucide-react';
import { useUrl } from '../url/use-url';
import { AskedTime } from './asked-time';

/** `applies` is false on a page that takes no time, and so must not pass for the past. */
export function PastBanner({ applies }: { applies: boolean }) {
  const { at, setQuery } = useUrl();
  if (!at || at === 'now') return null;
  return (
    <div className="flex items-start gap-2 rounded-lg border border-current/15 bg-accent-soft px-3 py-1.5 text-accent">
      <History className="mt-[3px]" />
      <p className="min-w-0 flex-1">
        {applies ? 'Viewing the past: ' : 'This page does not follow the chosen time, '}
        <strong className="font-semibold">
          <AskedTime value={at} />
        </strong>
      </p>
      <button type="button" className="link shrink-0 font-medium" onClick={() => setQuery({ at: undefined })}>
        Back to now
      </button>
    </div>
  );
}
