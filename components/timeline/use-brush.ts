'use client';

import { type PointerEvent, useEffect, useRef, useState } from 'react';

/** A shorter movement is an unsteady click. */
const SHORTEST_DRAG = 5;

/** Measures a track, and reports a drag along it in pixels from its left edge. */
export function useBrush(onBrush: (from: number, to: number) => void) {
  const trackRef = useRef<HTMLDivElement>(null);
  const origin = useRef<number>(undefined);
  const [width, setWidth] = useState(0);
  const [brush, setBrush] = useState<{ left: number; width: number }>();

  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (trackRef.current) observer.observe(trackRef.current);
    return () => observer.disconnect();
  }, []);

  const xOf = (event: PointerEvent) => event.clientX - (trackRef.current?.getBoundingClientRect().left ?? 0);
  const reset = () => {
    origin.current = undefined;
    setBrush(undefined);
  };
  const handlers = {
    onPointerDown(event: PointerEvent) {
      origin.current = event.button === 0 && xOf(event) >= 0 ? xOf(event) : undefined;
    },
    onPointerMove(event: PointerEvent) {
      if (origin.current === undefined || event.buttons !== 1) return;
      const [from, to] = [origin.current, Math.min(Math.max(xOf(event), 0), width)];
      if (!brush && Math.abs(to - from) < SHORTEST_DRAG) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      setBrush({ left: Math.min(from, to), width: Math.abs(to - from) });
    },
    onPointerUp() {
      if (brush && brush.width >= SHORTEST_DRAG) onBrush(brush.left, brush.left + brush.width);
      reset();
    },
    onPointerCancel: reset,
  };
  return { trackRef, width, brush, handlers };
}
