import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Hono } from 'hono';
import { getMimeType } from 'hono/utils/mime';
import { Problem } from '@/domain/problem';
import type { PluginSettings } from '@/domain/relay';
import type { RouteEnv, Service } from './context';

/** This code runs from dist/. */
const RELAY_HOST = join(import.meta.dirname, 'relay-host.js');
const PLUGIN_FOLDER = join(import.meta.dirname, '../deploy/console-plugin/dist');

async function fileResponse(file: string, whenAbsent: string): Promise<Response> {
  const text = await readFile(file, 'utf8').catch(() => {
    throw new Problem(404, 'Not found', whenAbsent);
  });
  return new Response(text, { headers: { 'Content-Type': getMimeType(file) ?? 'text/plain' } });
}

/** What hosts load. The console fetches these without a token, so they hold nothing of any cluster. */
export const embeddingRoutes = ({ basePath, settings: { publicUrl, embedUrl } }: Service) =>
  new Hono<RouteEnv>()
    .get('/relay-host.js', () => fileResponse(RELAY_HOST, 'Run "npm run build".'))
    .get('/console-plugin/settings.json', (c) => {
      if (!publicUrl) throw new Problem(404, 'No public URL', 'The plugin needs Rolecall started with --public-url.');
      return c.json({ publicUrl, embedUrl: embedUrl ?? publicUrl, basePath } satisfies PluginSettings);
    })
    .get('/console-plugin/:file{\\w[\\w.-]*}', (c) =>
      fileResponse(
        join(PLUGIN_FOLDER, c.req.param('file')),
        'No such file. In a checkout, run "npm run build:plugin".',
      ),
    );
