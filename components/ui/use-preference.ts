'use client';

import { useSyncExternalStore } from 'react';

const listeners = new Set<() => void>();

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** A choice that is the reader's, not the link's. It is a cookie, so that the server can draw the first frame right. */
export function usePreference(name: 'theme' | 'zone', onServer?: string) {
  const read = () => new RegExp(`(?:^|; )rolecall-${name}=(\\w+)`).exec(document.cookie)?.[1];
  const save = (value: string) => {
    // biome-ignore lint/suspicious/noDocumentCookie: cookieStore is missing from pages served without TLS.
    document.cookie = `rolecall-${name}=${value}; path=/; max-age=31536000; samesite=lax`;
    for (const listener of listeners) listener();
  };
  return [useSyncExternalStore(subscribe, read, () => onServer), save] as const;
}
