import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { build } from 'esbuild';
import { ROOT } from '../harness';

const ASSETS = '/api/plugins/rolecall/';
const PROXY = '/api/proxy/plugin/rolecall/api/';
const POLICY = "base-uri 'self'; default-src 'self'; frame-src 'none'; style-src 'self' 'unsafe-inline'";
const PAGE = `<!doctype html><html lang="en"><title>Stand-in console</title><link rel="icon" href="/page.js">
<main id="root"></main><script type="module" src="/page.js"></script></html>`;

async function bundlePage() {
  const modules = join(ROOT, 'deploy/console-plugin/node_modules');
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, 'page.js')],
    bundle: true,
    write: false,
    format: 'esm',
    // The console runs React 18, as the plugin's package does.
    alias: { react: join(modules, 'react'), 'react-dom': join(modules, 'react-dom') },
    nodePaths: [modules],
  });
  return outputFiles[0].text;
}

/**
 * Stands in for the OpenShift console, which cannot run without OpenShift. It sends the console's headers, and serves
 * a plugin's assets and proxy as the console does. It is on `localhost`, which is another site than 127.0.0.1.
 */
export async function startStandInConsole(port: number, backend: string) {
  const script = await bundlePage();
  const csrfToken = randomUUID();
  const state = { token: '', enforcesPolicy: false, proxied: [] as string[] };

  function forward(from: IncomingMessage, to: ServerResponse, path: string, added = {}) {
    const { cookie, origin, host, 'x-csrftoken': _, ...headers } = from.headers;
    const upstream = request(`${backend}${path}`, { method: from.method, headers: { ...headers, ...added } });
    upstream.on('response', (response) => {
      const { connection, 'keep-alive': _, 'transfer-encoding': __, ...kept } = response.headers;
      for (const [name, value] of Object.entries(kept)) to.appendHeader(name, value);
      to.writeHead(response.statusCode).flushHeaders();
      pipeline(response, to, () => {});
    });
    upstream.on('error', () => to.destroy());
    to.on('close', () => upstream.destroy());
    from.pipe(upstream);
  }

  const server = createServer((from, to) => {
    const { pathname, search } = new URL(from.url, 'http://localhost');
    to.setHeader('X-Frame-Options', 'DENY').setHeader('X-Content-Type-Options', 'nosniff');
    if (pathname.startsWith(ASSETS)) return forward(from, to, `/console-plugin/${pathname.slice(ASSETS.length)}`);
    if (pathname.startsWith(PROXY)) {
      if (from.method !== 'GET' && from.headers['x-csrftoken'] !== csrfToken) return to.writeHead(403).end();
      const path = `/${pathname.slice(PROXY.length)}${search}`;
      state.proxied.push(`${from.method} ${path}`);
      to.setHeader('Content-Security-Policy', 'sandbox;');
      return forward(from, to, path, { authorization: `Bearer ${state.token}` });
    }
    if (pathname === '/page.js') return to.setHeader('Content-Type', 'text/javascript').end(script);
    to.setHeader(`Content-Security-Policy${state.enforcesPolicy ? '' : '-Report-Only'}`, POLICY);
    to.setHeader('Set-Cookie', `csrf-token=${csrfToken}; Path=/`).setHeader('Content-Type', 'text/html').end(PAGE);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return Object.assign(state, {
    url: `http://localhost:${port}`,
    stop: () => server.close().closeAllConnections(),
  });
}
