import { afterAll, beforeAll, expect, test } from 'vitest';
import { uncoveredRules } from '@/domain/rbac/coverage';
import { judgeWrite } from '@/domain/rbac/escalation';
import { KINDS, RBAC_GROUP, RBAC_KINDS } from '@/domain/rbac/kinds';
import { Snapshot } from '@/domain/rbac/snapshot';
import { parseRefusals } from '@/domain/refusals/parse';
import {
  type ControlPlane,
  clusterRole,
  clusterRoleBinding,
  collectionPath,
  group,
  namespace,
  objectPath,
  role,
  roleBinding,
  rule,
  seededRandom,
  startControlPlane,
  until,
  user,
} from '../harness';

const WRITES = 1000;
const NAMESPACES = ['north', 'south'];
const WRITERS = Array.from({ length: 16 }, (_, index) => `writer-${index}`);
const random = seededRandom(4);
const some = (options, most = 2) => [
  ...new Set(Array.from({ length: 1 + random.below(most) }, () => random.pick(options))),
];
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function randomRule(allowsUrls, isWide = false) {
  const star = isWide ? ['*', '*', '*'] : [];
  const verbs = some(['get', 'list', 'patch', '*', ...star]);
  if (allowsUrls && random.chance(0.2))
    return { verbs, nonResourceURLs: some(['/logs', '/logs/*', '/logs/a', '/lo*', '*']) };
  return {
    verbs,
    apiGroups: some(['', '', 'apps', '*', ...star]),
    resources: some(['pods', 'pods/log', 'pods/*', '*/scale', 'deployments', 'deployments/scale', '*', ...star]),
    ...(random.chance(0.25) && { resourceNames: some(['a', 'b', '*']) }),
  };
}

const rules = (allowsUrls) => times(1 + random.below(2), () => randomRule(allowsUrls));
const AGGREGATION = { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { gather: 'true' } }] } };

/** Roles and bindings 0 to 3 exist at each scope, and 4 does not. */
function randomObject(kind, index, home) {
  const name = `target-${index}`;
  const target = () => `target-${random.below(5)}`;
  if (kind === 'Role') return role(home, name, rules(false));
  if (kind === 'ClusterRole') return { ...clusterRole(name, rules(true)), ...(random.chance(0.25) && AGGREGATION) };
  if (kind === 'ClusterRoleBinding') return clusterRoleBinding(name, target(), [user('bystander')]);
  return roleBinding(home, name, `${random.pick(['Role', 'ClusterRole'])}/${target()}`, [user('bystander')]);
}

/** Each writer holds one role cluster-wide and one in each namespace, directly or through a group. */
function rightsOf(writer) {
  return [undefined, ...NAMESPACES].flatMap((home) => {
    const name = `${writer}-${home ?? 'cluster'}`;
    const waiver = { ...rule(random.pick(['bind', 'escalate']), some(['roles', 'clusterroles']).join(), RBAC_GROUP) };
    const held = [
      ...times(1 + random.below(3), () => randomRule(true, true)),
      ...(random.chance(0.85)
        ? [rule(random.pick(['create,update', 'create,update', 'create']), '*', RBAC_GROUP)]
        : []),
      ...(random.chance(0.4)
        ? [random.chance(0.5) ? waiver : { ...waiver, resourceNames: ['target-1', 'target-4'] }]
        : []),
    ];
    const subjects = [random.pick([user(writer), group(`${writer}-team`)])];
    const binding = home
      ? roleBinding(home, name, `ClusterRole/${name}`, subjects)
      : clusterRoleBinding(name, name, subjects);
    return [clusterRole(name, held), binding];
  });
}

let plane: ControlPlane;
let snapshot: Snapshot;

beforeAll(async () => {
  plane = await startControlPlane({ controllers: false });
  const targets = RBAC_KINDS.flatMap((kind) =>
    (KINDS[kind].namespaced ? NAMESPACES : [undefined]).flatMap((home) =>
      times(4, (index) => randomObject(kind, index, home)),
    ),
  );
  await plane.admin.createAll([...NAMESPACES.map(namespace), ...targets, ...WRITERS.flatMap(rightsOf)]);
  // The authorizer caches each kind apart, so the last of every kind must have reached it.
  await plane.admin.createAll([
    clusterRole('last', [rule('get', 'last')]),
    clusterRoleBinding('last', 'last', [user('last')]),
    role('north', 'last', [rule('list', 'last')]),
    roleBinding('north', 'last', 'Role/last', [user('last')]),
  ]);
  for (const verb of ['get', 'list']) {
    await until(async () =>
      expect(await plane.admin.allows('last', [], { verb, resource: 'last', namespace: 'north' })).toBe(true),
    );
  }
  const lists = await Promise.all(
    RBAC_KINDS.map((kind) => plane.admin.get(`/apis/${RBAC_GROUP}/v1/${KINDS[kind].resource}`)),
  );
  const typed = (item, index) => ({ apiVersion: `${RBAC_GROUP}/v1`, kind: RBAC_KINDS[index], ...item });
  snapshot = Snapshot.of(lists.flatMap(({ items }, index) => items.map((item) => typed(item, index))));
});

afterAll(() => plane?.stop());

function verdictOf({ status, body }) {
  if (status < 300) return { allowed: true };
  if (status === 404) return { because: 'missing-role' };
  const [{ refusal }] = parseRefusals(body.message).readings;
  if (refusal.type === 'denied') return { because: 'no-write-permission' };
  if (!refusal.missingRules) return { because: 'aggregation-rule' };
  return { because: 'escalation', missing: uncoveredRules([], refusal.missingRules) };
}

function randomWrite() {
  const kind = random.pick(RBAC_KINDS);
  const home = KINDS[kind].namespaced ? random.pick(NAMESPACES) : undefined;
  const object = randomObject(kind, random.pick([4, 4, 4, 0, 1, 2, 3]), home);
  const stored = snapshot.get({ kind, ...object.metadata });
  if (!stored) return { verb: 'create', object: { ...object, metadata: { name: 'new', namespace: home } } };
  const { metadata } = stored;
  const edits = [
    { metadata: { ...metadata, finalizers: ['example.com/hold'] } },
    { metadata: { ...metadata, labels: { edited: 'true' } } },
    kind.endsWith('Binding') ? { subjects: [] } : { rules: object.rules, aggregationRule: object.aggregationRule },
  ];
  return { verb: 'update', object: { ...stored, ...random.pick(edits) } };
}

test(`the verdict and the missing permissions of ${WRITES} random writes equal the API server's`, async () => {
  const outcomes = new Set();
  for (let write = 0; write < WRITES; write++) {
    const { verb, object } = randomWrite();
    const writer = random.pick(WRITERS);
    const groups = random.chance(0.02) ? ['system:masters'] : [`${writer}-team`];
    const [method, path] = verb === 'create' ? ['POST', collectionPath(object)] : ['PUT', objectPath(object)];
    const response = await plane.impersonate(writer, groups).request(method, `${path}?dryRun=All`, object);
    const ours = judgeWrite(snapshot, snapshot.identityOf(user(writer), groups), object, verb);
    const verdict = ours.allowed ? { allowed: true } : { because: ours.because, missing: ours.missing };
    expect(verdict, JSON.stringify({ writer, verb, object, response })).toEqual(verdictOf(response));
    outcomes.add(ours.by ?? ours.because);
  }
  expect([...outcomes].sort()).toEqual([
    ...['aggregation-rule', 'bind', 'escalate', 'escalation', 'holding-the-rules', 'missing-role'],
    ...['no-write-permission', 'superuser', 'unchanged'],
  ]);
});
