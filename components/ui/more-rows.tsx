'use client';

import { useEffect, useRef } from 'react';
import type { More } from '../api/use-answer';
import { useUrl } from '../url/use-url';
import { Button } from './button';

/** Loads the next rows as it comes into view, or when it is pressed. */
export function MoreRows({ more: { isLoading, load } }: { more: More }) {
  const ref = useRef<HTMLDivElement>(null);
  const { embedded } = useUrl();
  useEffect(() => {
    // A frame that grows with its content is always scrolled to its end.
    if (embedded || isLoading || !ref.current) return;
    // A busy page gets several entries at once, and only the last is true now.
    const observer = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && load(), {
      rootMargin: '400px',
    });
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, [embedded, isLoading, load]);
  return (
    <div ref={ref} className="border-t p-1.5 text-center [overflow-anchor:none]">
      <Button small variant="ghost" onClick={load}>
        Show more
      </Button>
    </div>
  );
}
