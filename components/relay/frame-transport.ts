import { RELAY_FRAME_NAME } from '@/domain/relay';
import type { Site } from '@/domain/site';
import type { Transport } from '../api/transport';
import type { HostConnection } from './frame';

let connection: Promise<HostConnection> | undefined;

/**
 * In a frame, starts talking to the page around it. Returns the transport through that page if it offered one.
 * A document has one parent, so it connects once.
 */
export function frameTransport({ frameAncestors }: Site): Transport | undefined {
  if (typeof window === 'undefined' || window.parent === window) return undefined;
  connection ??= import('./frame').then(({ HostConnection }) => new HostConnection(frameAncestors));
  const host = connection;
  return window.name === RELAY_FRAME_NAME ? async (request) => (await host).relay(request) : undefined;
}
