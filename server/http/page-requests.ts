import type { IncomingMessage, ServerResponse } from 'node:http';
import { SITE_HEADER, type Site } from '@/domain/site';
import { pagePolicy } from './browser-guards';
import type { Service } from './context';
import { signInMethodOf } from './credentials';

/** Gives a page its policy, and tells the renderer the settings. Whatever a client sent in their place is replaced. */
export function preparePage(request: IncomingMessage, response: ServerResponse, { settings, signIns }: Service): void {
  const { frameAncestors = [], publicUrl, signOutUrl } = settings;
  const site: Site = { signIn: signInMethodOf(request, signIns), frameAncestors, publicUrl, signOutUrl };
  const policy = pagePolicy(frameAncestors);
  Object.assign(request.headers, { [SITE_HEADER]: JSON.stringify(site), 'content-security-policy': policy });
  response.setHeader('Content-Security-Policy', policy);
  if (frameAncestors.length > 0) response.removeHeader('X-Frame-Options');
}
