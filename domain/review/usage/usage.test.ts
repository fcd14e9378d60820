import { describe, expect, test } from 'vitest';
import { grantsOf } from '@/domain/rbac/grants';
import { describeRule } from '@/domain/rbac/rules';
import { account, rule } from '@/e2e/harness/manifests';
import { finish } from '../work';
import { granted, worldOf } from '../world.fixture';
import { bindingUses } from './binding-use';
import { minimalRoles } from './minimal-roles';
import { usesOf } from './uses';

const app = account('shop', 'app');
const request = (verb, resource, name, more) => ({ verb, group: '', resource, name, namespace: 'shop', ...more });

describe('minimal roles', () => {
  const rulesFor = (requests, anyName) =>
    minimalRoles(app, requests, anyName).flatMap(({ rules = [], metadata }) =>
      rules.map((each) => `${metadata.namespace ?? 'cluster'}: ${describeRule(each)}`),
    );

  test('limit by name all but a create', () => {
    const token = request('create', 'serviceaccounts', 'app', { subresource: 'token' });
    expect(rulesFor([request('create', 'configmaps', 'a'), request('patch', 'configmaps', 'a'), token]).sort()).toEqual(
      [
        'shop: create on configmaps',
        'shop: create on serviceaccounts/token named app',
        'shop: patch on configmaps named a',
      ],
    );
  });

  test('drop names that will not last: many of them, or pods found in a list', () => {
    const many = [...'abcdef'].map((name) => request('get', 'configmaps', name));
    expect(rulesFor(many)).toEqual(['shop: get on configmaps']);
    expect(rulesFor([request('list', 'pods'), request('delete', 'pods', 'web-x7k')])).toEqual([
      'shop: list, delete on pods',
    ]);
    expect(rulesFor([request('list', 'secrets'), request('delete', 'secrets', 'a')])).toContain(
      'shop: delete on secrets named a',
    );
  });

  test('never widen impersonation', () => {
    const requests = [request('impersonate', 'serviceaccounts', 'a'), request('get', 'secrets', 'a')];
    expect(rulesFor(requests, true).sort()).toEqual([
      'shop: get on secrets',
      'shop: impersonate on serviceaccounts named a',
    ]);
  });

  test('leave out of a namespace what is needed cluster-wide', () => {
    const everywhere = request('list', 'pods', undefined, { namespace: undefined });
    expect(rulesFor([everywhere, request('list', 'pods'), { verb: 'get', path: '/metrics' }])).toEqual([
      'cluster: list on pods',
      'cluster: get on /metrics',
    ]);
  });
});

describe('what a binding gives against what was used', () => {
  function review(rules, requests, observes = () => true) {
    const { snapshot } = worldOf([granted(app, 'shop', ...rules)]);
    const identity = snapshot.identityOf(app);
    const tallies = requests.map((each) => ({ user: identity.user, request: each, count: 1, first: 0, last: 0 }));
    const uses = finish(usesOf(snapshot, identity, tallies));
    const own = bindingUses(grantsOf(snapshot, identity, '*').grants, uses, observes).find(({ via }) => !via);
    const described = Object.entries(own.rules()).map(([state, each]) => [state, each.map(describeRule)]);
    return { verdict: own.verdict, ...Object.fromEntries(described) };
  }

  test('splits its rules into unused and wider than used', () => {
    expect(
      review(
        [rule('get,delete', 'pods'), rule('*', 'secrets')],
        [request('get', 'pods', 'a'), request('get', 'secrets', 'a')],
      ),
    ).toEqual({
      verdict: 'needed',
      unused: ['delete on pods'],
      wider: ['* on secrets'],
      unobserved: [],
    });
  });

  test('a request in another namespace is no use of it', () => {
    expect(review([rule('get', 'pods')], [request('get', 'pods', 'a', { namespace: 'other' })]).verdict).toBe('unused');
  });

  test('is not called unused where the log would not show its use', () => {
    expect(review([rule('get,delete', 'pods')], [], (verb) => verb !== 'get')).toMatchObject({
      verdict: 'unknown',
      unused: ['delete on pods'],
      unobserved: ['get on pods'],
    });
    expect(review([rule('use', 'securitycontextconstraints', 'security.openshift.io')], []).verdict).toBe('unknown');
  });
});
