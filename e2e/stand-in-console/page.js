// Loads the built plugin as the console does, and shows the extension that the URL names: a route such as /rolecall,
// or a tab as /?kind=Role&namespace=…&name=…&tab=History. `as=USER` impersonates.
import { HttpError } from '@openshift-console/dynamic-plugin-sdk/lib/utils/error/http-error';
import * as React from 'react';
import { createRoot } from 'react-dom/client';

const query = Object.fromEntries(new URLSearchParams(location.search));

async function consoleFetch(url, init = {}) {
  const csrf = { 'X-CSRFToken': document.cookie.match(/csrf-token=([^;]*)/)[1] };
  const headers = { ...init.headers, ...csrf, ...(query.as && { 'Impersonate-User': query.as }) };
  const response = await fetch(url, { ...init, headers });
  if (response.ok) return response;
  const json = response.headers.get('content-type')?.includes('json') ? await response.json() : undefined;
  throw new HttpError(response.statusText, response.status, response, json);
}

const consoleFetchJSON = async (url) => (await consoleFetch(url)).json();
const share = (version, module) => ({ [version]: { get: () => () => module, loaded: true, from: 'console' } });

const manifest = await consoleFetchJSON('/api/plugins/rolecall/plugin-manifest.json');
const container = await new Promise((resolve) => {
  window.__load_plugin_entry__ = (_name, entry) => resolve(entry);
  for (const script of manifest.loadScripts)
    document.head.append(Object.assign(document.createElement('script'), { src: manifest.baseURL + script }));
});
await container.init({
  react: share(React.version, React),
  '@openshift-console/dynamic-plugin-sdk': share('4.22.0', { consoleFetch, consoleFetchJSON, HttpError }),
});

const ofType = (type) => manifest.extensions.filter((each) => each.type === type).map((each) => each.properties);
const shown = query.tab
  ? ofType('console.tab/horizontalNav').find(({ model, page }) => model.kind === query.kind && page.name === query.tab)
  : ofType('console.page/route').find(({ path }) => path === location.pathname);
const [moduleName, exportName] = shown?.component.$codeRef.split('.') ?? [];
const Component = shown && (await container.get(moduleName))()[exportName];
const obj = { kind: query.kind, metadata: { name: query.name, namespace: query.namespace } };

createRoot(document.getElementById('root')).render([
  ...ofType('console.navigation/href').map(({ id, href, name }) => React.createElement('a', { key: id, href }, name)),
  Component && React.createElement(Component, { key: 'content', obj }),
]);
