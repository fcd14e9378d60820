import type { IncomingHttpHeaders } from 'node:http';
import { Problem } from '@/domain/problem';

export const isLoopback = (host: string) => /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);

const hostnameOf = (origin: string) => (URL.canParse(origin) ? new URL(origin).hostname : '');

/**
 * Without sign-in, whoever can send a request is the local user. A web page must not pass as that user, either by
 * calling loopback from its own origin or by pointing its own host name at it.
 */
export function refuseForeignRequest({ host = '', origin }: IncomingHttpHeaders): Problem | undefined {
  if (!isLoopback(hostnameOf(`http://${host}`))) {
    return new Problem(403, 'Foreign host', 'The Host header must name this machine: localhost or 127.0.0.1.');
  }
  if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`) {
    return new Problem(403, 'Foreign origin', 'Requests from another origin are refused.');
  }
  return undefined;
}
