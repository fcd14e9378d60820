import { type Json, type RolecallServer, roleBinding, seededRandom, user } from '../harness';

export interface Call {
  route: string;
  method: string;
  query: Record<string, string>;
  body?: string;
}

const CALLS_PER_ROUTE = 40;
const REFUSAL = 'secrets is forbidden: User "carol" cannot list resource "secrets" in API group "" in the namespace';

/** Values worth trying for each parameter, by its name. Undefined leaves the parameter out. */
const samples = (times: string[]): Record<string, (string | undefined)[]> => ({
  cluster: ['lab', 'lab', 'lab', 'lab', 'lab', 'nowhere', undefined],
  namespace: [undefined, '*', 'tenant', 'tenant', 'reused', 'other', 'other'],
  at: [undefined, undefined, ...times],
  since: [undefined, undefined, '1'],
  verb: ['get', 'get,list,create'],
  resource: ['pods', 'secrets', 'secrets', 'xyzzz-things'],
  subject: ['User/carol', 'User/carol', 'ServiceAccount/tenant/builder', 'User/frank', 'User/dave', undefined],
  kind: ['RoleBinding', 'RoleBinding', 'Role', 'ClusterRole', 'ClusterRoleBinding', 'ServiceAccount', undefined],
  name: ['plain', 'plain', 'shared', undefined, undefined],
  field: ['verb', 'resource', 'namespace', 'subject', 'role', 'manager'],
  state: [undefined, 'all'],
  limit: ['10000'],
  after: ['0'],
  initial: ['1'],
  text: ['other', 'tenant', 'reused'].map((name) => `${REFUSAL} "${name}"`),
  manifests: ['other', 'tenant', 'reused'].map((name) =>
    JSON.stringify(roleBinding(name, 'plain', 'ClusterRole/view', [user('carol')])),
  ),
});

/**
 * Calls of every operation in the OpenAPI document, with seeded mixes of values. A new route joins by itself. One that
 * needs a parameter with no samples above is never answered, which fails the test.
 */
export async function callsOfEveryRoute(app: RolecallServer, times: string[]): Promise<Call[]> {
  const { paths } = await app.ask('openapi.json');
  const values = samples(times);
  const random = seededRandom(5);
  return Object.entries<Json>(paths).flatMap(([path, operations]) =>
    Object.entries<Json>(operations).flatMap(([method, { parameters = [], requestBody }]) => {
      const route = path.replace('/api/v1/', '');
      const [posted] = Object.keys(requestBody?.content['application/json']?.schema?.properties ?? {});
      const calls = Array.from({ length: CALLS_PER_ROUTE }, (): Call => {
        const pairs = parameters.flatMap(({ name, required }: Json) => {
          const choices = (values[name.replace(/^(left|right)\./, '')] ?? []).filter((value) => value || !required);
          const value = choices.length > 0 ? random.pick(choices) : undefined;
          return value ? [[name, value]] : [];
        });
        const body = requestBody && random.pick(values[posted ?? ''] ?? ['{}']);
        return { route, method: method.toUpperCase(), query: Object.fromEntries(pairs), body };
      });
      return [...new Map(calls.map((call) => [JSON.stringify(call), call])).values()];
    }),
  );
}

/** The whole response as text, headers included. A stream never ends, so its events have a test of their own. */
export async function makeCall(app: RolecallServer, { route, method, query, body }: Call, token?: string) {
  const headers: Record<string, string> = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(app.page(`api/v1/${route}`, query), { method, body, headers });
  const head = JSON.stringify([...response.headers]);
  const isStream = response.headers.get('content-type') === 'text/event-stream';
  if (isStream) await response.body?.cancel();
  return { status: response.status, text: head + (isStream ? '' : await response.text()) };
}
