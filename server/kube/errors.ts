import { messageOf } from '@/domain/problem';

/** The API server answered with a failure, as an HTTP status or as an ERROR event in a watch. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

/** The connection is open and nothing arrives. */
export class Silence extends Error {}

export class CredentialsError extends Error {}

export const hasStatus = (error: unknown, status: number) => error instanceof ApiError && error.status === status;

const CERTIFICATE_CODE = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_SSL|ERR_OSSL/;

/** One line with the cause and the remedy. */
export function explainFailure(error: unknown, server: string): string {
  const code = String((error as NodeJS.ErrnoException | undefined)?.code ?? '');
  const cause = (messageOf(error).trim().split('\n')[0] || code).slice(0, 300).replace(/\.$/, '');
  if (error instanceof CredentialsError) {
    return `Cannot get credentials for ${server}: ${cause}. Check that kubectl works with this context.`;
  }
  if (hasStatus(error, 401)) {
    return `${server} refused the credentials (401 Unauthorized): the token has expired or is wrong. Log in again; Rolecall rereads the kubeconfig by itself.`;
  }
  if (error instanceof ApiError)
    return `${server} answered ${error.status}: ${cause}. Check the API server’s health; Rolecall keeps trying.`;
  if (error instanceof Silence)
    return `${server} has stopped answering. Check the API server and the network; Rolecall keeps trying.`;
  if (CERTIFICATE_CODE.test(code)) {
    return `The TLS certificate check for ${server} failed: ${cause}. Check certificate-authority, tls-server-name and the client certificate in the kubeconfig.`;
  }
  return `Cannot reach ${server}: ${cause}. Check the address, the network and any VPN or proxy.`;
}
