import { expect, it } from 'vitest';
import { BUILT_IN_RESOURCES } from '@/domain/rbac/built-in-resources';
import { resolveResource } from '@/domain/rbac/resolve-resource';
import { describeTarget } from '@/domain/rbac/rules';
import { isAskable } from './askable';

it('takes every built-in resource, which a question reads back unchanged', () => {
  for (const { group, resource } of BUILT_IN_RESOURCES) {
    expect(isAskable(group, resource)).toBe(true);
    const asked = resolveResource(describeTarget({ group, resource }), ['get'], BUILT_IN_RESOURCES, undefined);
    expect(asked).toMatchObject({ group, resource });
  }
});

it.each([
  ['', 'pods/exec', true],
  ['monitoring.coreos.com', 'prometheuses', true],
  ['', 'deployments', false],
  ['', 'pod', false],
  ['', 'Pods', false],
  ['', '*', false],
  ['', 'pods/*', false],
  ['*', 'pods', false],
  ['v1', 'pods', false],
  ['v1.apps', 'deployments', false],
  ['apps', 'rs', false],
])('of group %j and resource %j says %s', (group, resource, expected) => {
  expect(isAskable(group, resource)).toBe(expected);
});
