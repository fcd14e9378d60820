import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { Problem } from '@/domain/problem';

/** For everything that is not a page. A page replaces the first two. */
export const BASE_HEADERS = {
  'Content-Security-Policy': "default-src 'none'; frame-ancestors 'none'",
  'X-Frame-Options': 'DENY',
  'X-Content-Type-Options': 'nosniff',
  // A page's address names subjects and objects.
  'Referrer-Policy': 'same-origin',
};

/** Next.js finds the nonce in the request's copy of this policy, and puts it on its own scripts. */
export function pagePolicy(frameAncestors: readonly string[]): string {
  const nonce = `'nonce-${randomBytes(16).toString('base64')}'`;
  return [
    "default-src 'none'",
    `script-src 'self' ${nonce} 'strict-dynamic'`,
    `style-src 'self' ${nonce}`,
    "img-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    `frame-ancestors ${frameAncestors.join(' ') || "'none'"}`,
  ].join('; ');
}

/**
 * Another site can make a browser send Rolecall's cookie, or the cookie of a proxy that then adds a token. It cannot
 * read the answer, but must not sign anyone in or out, or import. A browser says where a request comes from.
 */
export function refuseCrossSiteWrite({ method, headers }: IncomingMessage): Problem | undefined {
  if (method === 'GET' || method === 'HEAD') return undefined;
  const { 'sec-fetch-site': site, origin, host } = headers;
  const isOwn = site ? site === 'same-origin' : !origin || [`http://${host}`, `https://${host}`].includes(origin);
  return isOwn ? undefined : new Problem(403, 'Foreign origin', 'Requests from another origin are refused.');
}
