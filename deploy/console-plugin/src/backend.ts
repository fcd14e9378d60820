import { consoleFetch, consoleFetchJSON, HttpError } from '@openshift-console/dynamic-plugin-sdk';
import type { PluginSettings } from '@/domain/relay';

// The plugin's name and the proxy's alias, as the chart's ConsolePlugin declares them.
const ASSETS = '/api/plugins/rolecall';
const PROXY = '/api/proxy/plugin/rolecall/api';

export interface Backend extends PluginSettings {
  /** The cluster that the console's token is for. Rolecall may record others too. */
  cluster?: string;
}

export async function findBackend(): Promise<Backend> {
  const settings: PluginSettings = await consoleFetchJSON(`${ASSETS}/settings.json`);
  const session = await consoleFetchJSON(`${PROXY}${settings.basePath}/api/v1/session`);
  return { ...settings, cluster: session.clusters[0]?.name };
}

/** Calls Rolecall through the console's proxy, which adds the user's token. */
export async function fetchThroughConsole(path: string, init: RequestInit): Promise<Response> {
  try {
    // No timeout: an upload may take longer than the console's 60 seconds.
    return await consoleFetch(`${PROXY}${path}`, init, 0);
  } catch (error) {
    if (!(error instanceof HttpError && error.response)) throw error;
    // The console throws on a refusal, having read its body. The frame needs the problem document to show it.
    return error.json ? new Response(JSON.stringify(error.json), error.response) : error.response;
  }
}
