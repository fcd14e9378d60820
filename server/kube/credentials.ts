import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { messageOf } from '@/domain/problem';
import { CredentialsError } from './errors';
import type { KubeContext } from './kubeconfig';

export type ConnectionOptions = RequestOptions & { agent: Agent; headers: OutgoingHttpHeaders };

/** A rotated token is read well before the old one lapses. A 401 does not wait for this. */
const MAX_AGE_MS = 5 * 60_000;
/** Eight watches fail together, and an exec plugin should not run once for each. */
const MIN_AGE_MS = 1000;
const PLUGIN_TIMEOUT_MS = 120_000;

/** Authentication, TLS and proxy for one context, resolved by client-node and shared between requests. */
export class Credentials {
  #current: { options: Promise<ConnectionOptions>; resolvedAt: number; maxAge: number } | undefined;

  constructor(private readonly context: KubeContext) {}

  get(): Promise<ConnectionOptions> {
    const previous = this.#current;
    if (previous && Date.now() - previous.resolvedAt < previous.maxAge) return previous.options;
    previous?.options.then(retire, () => {});
    const current = { options: this.#resolve(), resolvedAt: Infinity, maxAge: MAX_AGE_MS };
    current.options
      .catch(() => {
        current.maxAge = 5 * MIN_AGE_MS;
      })
      .finally(() => {
        current.resolvedAt = Date.now();
      });
    this.#current = current;
    return current.options;
  }

  /** The credentials or their connections failed: read them again before long. */
  doubt(): void {
    if (this.#current) this.#current.maxAge = MIN_AGE_MS;
  }

  async #resolve(): Promise<ConnectionOptions> {
    const options = { headers: {} } as ConnectionOptions;
    try {
      const config = this.context.load();
      // client-node applies no TLS settings without a user, and refuses plain HTTP, as from `kubectl proxy`.
      if (!config.getCurrentUser())
        config.users.push({ name: config.getContextObject(config.currentContext)?.user ?? '' });
      if (this.context.server.startsWith('http:'))
        config.clusters = config.clusters.map((c) => ({ ...c, skipTLSVerify: true }));
      const timeout = new Promise((_, reject) => {
        setTimeout(reject, PLUGIN_TIMEOUT_MS, new Error('the credential plugin did not finish')).unref();
      });
      await Promise.race([config.applyToHTTPSOptions(options), timeout]);
    } catch (error) {
      // A JSON error quotes its input, which may be a token.
      const cause = error instanceof SyntaxError ? 'the credential plugin printed no ExecCredential' : messageOf(error);
      throw new CredentialsError(cause || 'the credential plugin failed');
    }
    // A token file usually ends in a newline, which a header cannot hold.
    if (typeof options.headers.Authorization === 'string')
      options.headers.Authorization = options.headers.Authorization.trim();
    Object.assign(options.agent, { keepAlive: true });
    return options;
  }
}

function retire({ agent }: ConnectionOptions): void {
  Object.assign(agent, { keepAlive: false });
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}
