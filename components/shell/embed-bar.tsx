'use client';

import { ArrowUpRight } from 'lucide-react';
import { TimeControl } from '../time/time-control';
import { buttonClass } from '../ui/button';
import { AppLink } from '../url/app-link';
import { useUrl } from '../url/use-url';
import { LiveIndicator } from './live-indicator';

/** All that is left of the navigation inside another product's page. */
export function EmbedBar() {
  const { path } = useUrl();
  return (
    <header className="flex items-center gap-2 px-3 pt-3 sm:px-6">
      <TimeControl />
      <LiveIndicator />
      <AppLink
        href={path}
        query={{ embed: undefined, theme: undefined }}
        target="_blank"
        className={`${buttonClass({ variant: 'ghost', small: true })} ml-auto`}
      >
        Open in full
        <ArrowUpRight />
      </AppLink>
    </header>
  );
}
