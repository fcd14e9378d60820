import { BUILT_IN_RESOURCES } from '@/domain/rbac/built-in-resources';
import { splitResource } from '@/domain/rbac/rules';

const PLAIN_PLURAL = /^[a-z0-9-]+s$/;

/**
 * Whether a question would read a rule's resource as the rule does. A question forgives what a rule does not: there,
 * "pod" means pods, and "deployments" in the core group means those in apps.
 */
export function isAskable(group: string, path: string): boolean {
  if (`${group}${path}`.includes('*') || path.endsWith('/')) return false;
  const { resource } = splitResource(path);
  const known = BUILT_IN_RESOURCES.filter((each) => each.group === group);
  if (known.length > 0) return known.some((each) => each.resource === resource);
  // What stands before a known group is a version, as in "v1.apps".
  return PLAIN_PLURAL.test(resource) && /^(?!v\d)[a-z0-9-]+(\.[a-z0-9-]+)+$/.test(group);
}
