import { Hono, type HonoRequest } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { Problem } from '@/domain/problem';
import { QUESTIONS } from '@/domain/questions/catalog';
import type { Query, Question } from '@/domain/questions/question';
import { decodeQuery } from '@/domain/questions/url';
import { Viewpoint } from '@/server/access/viewpoint';
import { ask } from '@/server/answers/catalog';
import type { RouteEnv, Service } from './context';

export const queryOf = (request: HonoRequest) => decodeQuery(new URL(request.url).searchParams);

/** A body is the text itself, unless it is a JSON object that holds the text under the parameter's name. */
async function postedQuery(request: HonoRequest, parameter: string): Promise<Query> {
  const text = await request.text();
  const json = await request.json().catch(() => undefined);
  if (typeof json?.[parameter] !== 'string') return { [parameter]: text };
  return Object.fromEntries(
    Object.entries(json).map(([name, value]) => [name, value === null ? undefined : String(value)]),
  );
}

export function questionRoutes(service: Service) {
  const routes = new Hono<RouteEnv>();
  for (const question of QUESTIONS as readonly Question[]) {
    const { name, body } = question;
    routes.get(`/${name}`, async (c) =>
      c.json(await ask(await Viewpoint.of(c.var.viewer, service), question, queryOf(c.req))),
    );
    if (body) {
      const onError = () => {
        throw new Problem(
          413,
          'Too large',
          `${body.parameter}: the limit is ${body.maxBytes / 2 ** 20} MiB. Send less at a time.`,
        );
      };
      routes.post(`/${name}`, bodyLimit({ maxSize: body.maxBytes, onError }), async (c) => {
        const query = { ...queryOf(c.req), ...(await postedQuery(c.req, body.parameter)) };
        return c.json(await ask(await Viewpoint.of(c.var.viewer, service), question, query));
      });
    }
    routes.all(`/${name}`, (c) => {
      throw new Problem(
        405,
        'Method not allowed',
        `${name} takes ${body ? 'GET or POST' : 'GET'}, not ${c.req.method}.`,
      );
    });
  }
  return routes;
}
