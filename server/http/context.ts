import type { HttpBindings } from '@hono/node-server';
import type { Viewer } from '@/server/access/viewer';
import type { Sources } from '@/server/access/viewpoint';

/** What the routes are given by the runtime. */
export interface Service extends Sources {
  basePath: string;
  isReady(): boolean;
  /** Aborted at shutdown, which ends the streams. */
  stopping: AbortSignal;
  /** The tokens that the audit webhook accepts. Absent: it is off. */
  auditTokens?(): Promise<string[]>;
  logFault(error: unknown): void;
}

export interface RouteEnv {
  Bindings: HttpBindings;
  Variables: { viewer: Viewer };
}
