import type { IncomingMessage, ServerResponse } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { Problem } from '@/domain/problem';
import { API_ROOT } from '@/domain/questions/url';
import { LOCAL_VIEWER } from '@/server/access/viewer';
import { auditRoute } from './audit-route';
import type { RouteEnv, Service } from './context';
import { importRoutes } from './import-routes';
import { refuseForeignRequest } from './local-guard';
import { openApiDocument } from './openapi';
import { asProblem, PROBLEM_TYPE, problemResponse } from './problems';
import { questionRoutes } from './question-routes';
import { watchRoute } from './watch-route';

type Listener = (request: IncomingMessage, response: ServerResponse) => unknown;

const PROBES = ['/healthz', '/readyz'];

function apiApp(service: Service) {
  const api = new Hono<RouteEnv>()
    .get('/openapi.json', (c) => c.json(openApiDocument(service.basePath)))
    // Ahead of sign-in, since it has a token of its own.
    .route('/', auditRoute(service))
    .use((c, next) => {
      c.set('viewer', LOCAL_VIEWER);
      return next();
    })
    .get('/watch', (c) => watchRoute(c, service))
    .route('/', importRoutes(service))
    .route('/', questionRoutes(service));
  const probes = new Hono<RouteEnv>()
    .get('/healthz', (c) => c.text('ok'))
    .get('/readyz', (c) => (service.isReady() ? c.text('ok') : c.text('syncing', 503)));
  return new Hono<RouteEnv>()
    .route('/', probes)
    .route(service.basePath || '/', probes)
    .route(service.basePath + API_ROOT, api)
    .notFound(() =>
      problemResponse(new Problem(404, 'Not found', `No such route. ${API_ROOT}/openapi.json lists them.`)),
    )
    .onError((error) => problemResponse(asProblem(error, service.logFault)));
}

/** The API is served here, ahead of Next.js: it answers while the pages are still loading, and streams uncut. */
export function requestListener(service: Service, pages: Listener): Listener {
  const { basePath } = service;
  // Next.js runs in this process too, and needs the real Request and Response.
  const api = getRequestListener(apiApp(service).fetch, { overrideGlobalObjects: false });
  return (request, response) => {
    response.setHeader('X-Content-Type-Options', 'nosniff');
    const refusal = refuseForeignRequest(request.headers);
    if (refusal)
      return response
        .writeHead(refusal.status, { 'Content-Type': PROBLEM_TYPE })
        .end(JSON.stringify(refusal.toDocument()));
    const [path = ''] = (request.url ?? '').split('?');
    if (path.startsWith(`${basePath}/api/`) || PROBES.some((probe) => path === probe || path === basePath + probe)) {
      response.setHeader('Cache-Control', 'private, no-store');
      return api(request, response);
    }
    if (basePath && path === '/') return response.writeHead(302, { Location: basePath }).end();
    response.setHeader('Content-Security-Policy', "frame-ancestors 'none'");
    return pages(request, response);
  };
}
