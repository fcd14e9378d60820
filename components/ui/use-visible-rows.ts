'use client';

import { useWindowVirtualizer } from '@tanstack/react-virtual';
import { useCallback, useLayoutEffect, useRef, useState } from 'react';

/** Up to here every row is drawn, so the browser's own search and printing work. */
const DRAWN_IN_FULL = 150;

/** Which rows of a long list to draw as the page scrolls, and the room to leave for the others. */
export function useVisibleRows<List extends HTMLElement>(count: number, rowHeight: number) {
  const listRef = useRef<List>(null);
  const [scrollMargin, setScrollMargin] = useState(0);
  const isLong = count > DRAWN_IN_FULL;
  const virtualizer = useWindowVirtualizer({
    count,
    scrollMargin,
    overscan: 6,
    estimateSize: useCallback(() => rowHeight, [rowHeight]),
    useFlushSync: false,
  });

  // Whatever stands above the list can grow or fold at any time.
  useLayoutEffect(() => {
    const locate = () => setScrollMargin(Math.round((listRef.current?.getBoundingClientRect().top ?? 0) + scrollY));
    const observer = new ResizeObserver(locate);
    observer.observe(document.body);
    locate();
    return () => observer.disconnect();
  }, []);

  const items = virtualizer.getVirtualItems();
  const [first, last] = [items[0], items.at(-1)];
  return {
    listRef,
    /** The ref of each row, which must also carry `data-index`. */
    measure: virtualizer.measureElement,
    indexes: isLong ? items.map(({ index }) => index) : Array.from({ length: count }, (_, index) => index),
    above: isLong && first ? first.start - scrollMargin : 0,
    below: isLong && last ? virtualizer.getTotalSize() - (last.end - scrollMargin) : 0,
  };
}
