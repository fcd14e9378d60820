import { Hono } from 'hono';
import { createMiddleware } from 'hono/factory';
import { DEMO_CLUSTERS } from '@/domain/intake/demo';
import { importParameters } from '@/domain/intake/parameters';
import { FILES_CLUSTER, UPLOAD_BYTES, uploadTooLarge } from '@/domain/intake/report';
import { Problem } from '@/domain/problem';
import { parseQuery } from '@/domain/questions/question';
import { decodeQuery } from '@/domain/questions/url';
import { LOCAL_VIEWER } from '@/server/access/viewer';
import type { RouteEnv, Service } from './context';

/** Whoever can import can forge history, so on a shared server it takes access to the database. */
const localOnly = createMiddleware<RouteEnv>((c, next) => {
  if (c.get('viewer') === LOCAL_VIEWER) return next();
  throw new Problem(
    403,
    'Not permitted',
    'A shared Rolecall takes no uploads. Its operator can run `rolecall import`.',
  );
});

export const importRoutes = ({ tail }: Service) =>
  new Hono<RouteEnv>()
    .post('/import', localOnly, async (c) => {
      const { cluster = FILES_CLUSTER, ...options } = parseQuery(
        importParameters,
        decodeQuery(new URL(c.req.url).searchParams),
      );
      const { boundedBody, uploadedFiles } = await import('./upload');
      const { importEvidence } = await import('@/server/intake/import-evidence');
      const files = uploadedFiles(
        boundedBody(c.env.incoming, UPLOAD_BYTES, uploadTooLarge),
        c.req.header('content-type'),
      );
      const report = await importEvidence(tail.store, files, { cluster, usage: true, ...options });
      await tail.catchUp();
      return c.json(report);
    })
    .post('/demo', localOnly, async (c) => {
      await (await import('@/server/intake/demo')).loadDemo(tail.store);
      await tail.catchUp();
      return c.json({ clusters: DEMO_CLUSTERS.map(({ name }) => name) });
    });
