/** The server sets this request header on its way to the page renderer, which has no other view of the settings. */
export const SITE_HEADER = 'x-rolecall-site';

/** What a page needs to know of the server that sent it. */
export interface Site {
  /** How the page's request carried a token. `local` means that none is needed. */
  signIn: 'local' | 'none' | 'cookie' | 'header';
  frameAncestors: string[];
  /** Where people open Rolecall, if that was set. A frame may have come from another address. */
  publicUrl?: string;
  /** Where a sign-in proxy ends its own session. */
  signOutUrl?: string;
}

export const LOCAL_SITE: Site = { signIn: 'local', frameAncestors: [] };
