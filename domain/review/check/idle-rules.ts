import { unique } from '../../collections';
import type { Manifest } from '../../manifests/manifest-reader';
import type { ApiResource } from '../../rbac/discovery';
import { describeRef, isBinding, isRole, type PolicyRule, refOf } from '../../rbac/objects';
import type { Snapshot } from '../../rbac/snapshot';
import { allOf, anyOf } from '../../wording';
import { type Finding, findingOn } from './finding';

const HTTP_METHODS = ['post', 'put', 'head', 'options'];

function faultOfGroup(group: string): string | undefined {
  if (group === 'core' || group === 'v1') return `the API group "${group}" does not exist: the core group is ""`;
  if (group.includes('/')) return `an API group has no version: write "${group.split('/')[0]}" for "${group}"`;
  return group !== '*' && group.includes('*') ? `"${group}" is not a wildcard: only a lone * is` : undefined;
}

function faultOfResource(
  resource: string,
  groups: readonly string[],
  served: readonly ApiResource[],
): string | undefined {
  if (resource.endsWith('/*')) return `"${resource}" is not a wildcard: list each subresource`;
  if (resource !== resource.toLowerCase()) return `"${resource}" matches nothing: resources are lower-case plurals`;
  // Only a group whose resources are known can be said to lack one.
  if (groups.length === 0 || !groups.every((group) => served.some((known) => known.group === group))) return undefined;
  const [name] = resource.split('/');
  const homes = served.filter((known) => known.resource === name).map(({ group }) => group);
  if (homes.some((group) => groups.includes(group))) return undefined;
  const plural = served.find((known) => groups.includes(known.group) && known.kind.toLowerCase() === name);
  if (plural) return `"${resource}" matches nothing: write "${plural.resource}"`;
  return homes.length > 0 ? `${name} are in API group ${anyOf(homes.map((group) => `"${group}"`))}` : undefined;
}

function faultOfVerb(verb: string, rule: PolicyRule): string | undefined {
  if (verb !== verb.toLowerCase()) return `"${verb}" matches nothing: verbs are lower-case`;
  if (verb.includes(',')) return `"${verb}" is one word: make it a list`;
  if (rule.resources?.length && HTTP_METHODS.includes(verb))
    return `"${verb}" is an HTTP method, not a verb for resources`;
  const isNamed = rule.resourceNames?.length && !rule.resourceNames.includes('');
  return isNamed && verb === 'deletecollection' ? 'deletecollection cannot be limited by name' : undefined;
}

const faultsOfRule = (rule: PolicyRule, served: readonly ApiResource[]) =>
  [
    ...(rule.apiGroups ?? []).map(faultOfGroup),
    ...(rule.resources ?? []).map((resource) => faultOfResource(resource, rule.apiGroups ?? [], served)),
    ...rule.verbs.map((verb) => faultOfVerb(verb, rule)),
    ...(rule.resourceNames ?? []).map((name) =>
      name.includes('*') ? `the name "${name}" is not a wildcard` : undefined,
    ),
  ].filter((fault) => fault !== undefined);

/** These are asked about inside a namespace, although the resource is cluster-scoped. */
const countsInNamespace = (resource: string, { verbs }: PolicyRule) =>
  /^(namespaces|projects)\b/.test(resource)
    ? verbs.some((verb) => !['list', 'watch', 'create'].includes(verb))
    : verbs.some((verb) => verb === 'use' || verb === 'bind') ||
      (verbs.includes('*') && ['securitycontextconstraints', 'clusterroles'].includes(resource));

/** What a rule lists that no RoleBinding can grant. */
function beyondNamespace(rule: PolicyRule, served: readonly ApiResource[]): string[] {
  const isClusterScoped = (resource: string) => {
    const matches = served.filter(
      (known) => rule.apiGroups?.includes(known.group) && known.resource === resource.split('/')[0],
    );
    return matches.length > 0 && matches.every(({ namespaced }) => !namespaced) && !countsInNamespace(resource, rule);
  };
  return [...(rule.resources ?? []).filter(isClusterScoped), ...(rule.nonResourceURLs ?? [])];
}

/** Rules and bindings that are stored without complaint and grant nothing. */
export function idleFindings(manifest: Manifest, after: Snapshot, served: readonly ApiResource[]): Finding[] {
  const { object } = manifest;
  const on = (predicate: string) => findingOn(manifest, 'grants-nothing', 'warning', predicate);
  if (isRole(object)) {
    return (object.rules ?? []).flatMap((rule, index) => {
      const beyond = object.kind === 'Role' && !rule.nonResourceURLs ? beyondNamespace(rule, served) : [];
      const scope =
        beyond.length > 0 ? [`${allOf(beyond, 5)} are cluster-scoped, and a Role holds in one namespace`] : [];
      return unique([...faultsOfRule(rule, served), ...scope]).map((fault) => on(`rules[${index}]: ${fault}.`));
    });
  }
  if (!isBinding(object)) return [];
  if (!object.subjects?.length) return [on('has no subjects.')];
  const role = after.roleOf(object);
  if (object.kind !== 'RoleBinding' || role?.kind !== 'ClusterRole') return [];
  const rules = role.rules ?? [];
  const beyond = unique(rules.flatMap((rule) => beyondNamespace(rule, served)));
  // A role that is meant for both scopes, as the defaults are, is bound in a namespace for the rest of its rules.
  const isShared = role.metadata.uid !== undefined || after.scope().bindingsTo(refOf(role)).length > 0;
  const isAllBeyond = rules.every((rule) => (rule.resources ?? []).every((resource) => beyond.includes(resource)));
  if (beyond.length === 0 || (isShared && !isAllBeyond)) return [];
  return [on(`cannot grant ${allOf(beyond, 5)} from ${describeRef(refOf(role))}: that takes a ClusterRoleBinding.`)];
}
