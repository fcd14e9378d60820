import type { ApiResource } from './discovery';
import type { ObjectOf, PolicyRule } from './objects';

type ClusterRole = ObjectOf<'ClusterRole'>;

function outlineRule(rule: PolicyRule, groups: Set<string>, resources: Set<string>): PolicyRule | [] {
  if (rule.resourceNames?.length) return [];
  const outline = {
    verbs: rule.verbs,
    apiGroups: rule.apiGroups?.filter((group) => groups.has(group)),
    resources: rule.resources?.filter((resource) => resources.has(resource.replace(/\/.*/, ''))),
  };
  return outline.apiGroups?.length && outline.resources?.length ? outline : [];
}

const outlines = new WeakMap<readonly ApiResource[], WeakMap<ClusterRole, ClusterRole>>();

/**
 * As much of a bound ClusterRole as LocalSubjectAccessReviews reveal to someone who knows only discovery: its verbs on
 * served resources. Labels, annotations, paths and rules about named objects stay hidden.
 */
export function outlineOf(role: ClusterRole, discovery: readonly ApiResource[]): ClusterRole {
  const known = outlines.get(discovery) ?? new WeakMap<ClusterRole, ClusterRole>();
  let outline = known.get(role);
  if (!outline) {
    const groups = new Set(['*', ...discovery.map(({ group }) => group)]);
    const resources = new Set(['*', ...discovery.map(({ resource }) => resource)]);
    const rules = (role.rules ?? []).flatMap((rule) => outlineRule(rule, groups, resources));
    outline = { apiVersion: role.apiVersion, kind: role.kind, metadata: { name: role.metadata.name }, rules };
    outlines.set(discovery, known.set(role, outline));
  }
  return outline;
}
