import { existsSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { log } from './log';

/** This code runs from dist/, beside .next/. */
const PACKAGE_ROOT = join(import.meta.dirname, '..');

async function loadNext(basePath: string) {
  if (!existsSync(join(PACKAGE_ROOT, '.next', 'BUILD_ID')))
    throw new Error('The pages are not built. Run "npm run build".');
  // Next.js reads next.config.js again as it starts, and serves its assets under the base path that it finds there.
  Object.assign(process.env, { NODE_ENV: 'production', NEXT_TELEMETRY_DISABLED: '1', ROLECALL_BASE_PATH: basePath });
  const { default: next } = await import('next');
  const app = next({ dev: false, dir: PACKAGE_ROOT, quiet: true });
  // Even when quiet, Next.js prints how long its configuration took, which would break a log of JSON lines.
  const print = console.log;
  console.log = (...parts) => (String(parts[0]).includes('Running next.config') ? undefined : print(...parts));
  await app.prepare().finally(() => {
    console.log = print;
  });
  return app.getRequestHandler();
}

/** Next.js takes about a second to load, so that waits for the first page rather than delay the first answer. */
export function pageListener(basePath: string) {
  let handler: ReturnType<typeof loadNext> | undefined;
  return async (request: IncomingMessage, response: ServerResponse) => {
    try {
      handler ??= loadNext(basePath);
      await (await handler)(request, response);
    } catch (error) {
      log.fault(error);
      if (!response.headersSent) response.writeHead(500, { 'Content-Type': 'text/plain' });
      response.end('Rolecall cannot show this page. Its log has the cause.');
    }
  };
}
