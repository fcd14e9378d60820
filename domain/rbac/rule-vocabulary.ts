import { splitResource } from './rules';
import type { Snapshot } from './snapshot';

/** The words that a cluster's rules use, whether or not anything serves them. */
export interface RuleVocabulary {
  verbs: Set<string>;
  resources: { group: string; resource: string }[];
  /** Resources that a rule names under the API group "*". */
  inEveryGroup: Set<string>;
  subresources: Set<string>;
  paths: Set<string>;
}

export function ruleVocabulary(snapshots: readonly Snapshot[]): RuleVocabulary {
  const resources = new Map<string, { group: string; resource: string }>();
  const words = {
    verbs: new Set<string>(),
    inEveryGroup: new Set<string>(),
    subresources: new Set<string>(),
    paths: new Set<string>(),
  };
  const roles = snapshots.flatMap((snapshot) => [...snapshot.all('ClusterRole'), ...snapshot.all('Role')]);
  const rules = new Set(roles.flatMap((role) => role.rules ?? []));
  for (const rule of rules) {
    for (const verb of rule.verbs) words.verbs.add(verb);
    for (const url of rule.nonResourceURLs ?? []) words.paths.add(url);
    for (const { resource, subresource } of (rule.resources ?? []).map(splitResource)) {
      if (subresource) words.subresources.add(subresource);
      if (resource === '*') continue;
      for (const group of rule.apiGroups ?? []) {
        if (group === '*') words.inEveryGroup.add(resource);
        else resources.set(`${resource}.${group}`, { group, resource });
      }
    }
  }
  return { ...words, resources: [...resources.values()] };
}
