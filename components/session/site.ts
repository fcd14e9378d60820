'use client';

import { createContext, useContext } from 'react';
import { LOCAL_SITE } from '@/domain/site';
import { BASE_PATH } from '../url/base-path';

export const SiteContext = createContext(LOCAL_SITE);

export const useSite = () => useContext(SiteContext);

/** Turns a page's path into an address to give to someone else. */
export function useAbsoluteUrl() {
  const { publicUrl } = useSite();
  return (path: string) => `${publicUrl ?? location.origin + BASE_PATH}${path}`;
}
