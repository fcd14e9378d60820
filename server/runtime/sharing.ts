import { badSetting } from '@/domain/problem';
import { SignIn } from '@/server/access/sign-in';
import type { SignIns } from '@/server/access/token-viewer';
import type { Sources } from '@/server/access/viewpoint';
import { isLoopback } from '@/server/http/local-guard';
import type { KubeContext } from '@/server/kube/kubeconfig';
import { log } from './log';
import type { ServeSettings } from './settings';

/** Refuses settings that would show the record to someone whom no cluster has vouched for. */
export function checkHost({ host, auth }: ServeSettings): void {
  if (auth !== 'token' && !isLoopback(host))
    throw badSetting(`--host ${host} needs --auth token: without sign-in, Rolecall serves only on loopback.`);
}

export function checkVerifiers({ auth }: ServeSettings, contexts: readonly KubeContext[]): void {
  if (auth === 'token' && contexts.length === 0)
    throw badSetting('--auth token needs a live cluster to verify tokens. Name one with --kubeconfig or --context.');
}

export function signInsOf({ auth }: ServeSettings, contexts: readonly KubeContext[], sources: Sources) {
  const [first, ...others] = contexts.flatMap((context) => {
    const client = auth === 'token' && sources.clients.get(context.name);
    return client ? new SignIn(context, client, sources.tail, log.warn) : [];
  });
  return first && ([first, ...others] satisfies SignIns);
}
