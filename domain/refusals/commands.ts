import { join, quote } from 'shlex';
import { toYamlDocuments } from '../rbac/authoring';
import type { Binding, KubeObject, ObjectRef, Role } from '../rbac/objects';
import { describeTarget, splitResource } from '../rbac/rules';

/** The YAML is one quoted word, so no name in it can end the quoting as it could end a here-document. */
export const pipeCommand = (verb: 'create' | 'apply', objects: readonly KubeObject[]) =>
  `printf %s ${quote(toYamlDocuments(objects))} | kubectl ${verb} -f -`;

const namespaceFlag = (namespace?: string) => (namespace ? [`--namespace=${namespace}`] : []);

export const labelCommand = ({ kind, name, namespace }: ObjectRef, labels: [string, string][]) =>
  join([
    ...['kubectl', 'label', '--overwrite', ...namespaceFlag(namespace), '--', kind.toLowerCase(), name],
    ...labels.map(([key, value]) => `${key}=${value}`),
  ]);

/** kubectl refuses other verbs on most resources. */
const PLAIN_VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection'];
const PLAIN_WORD = /^[a-z0-9./-]+$/;

function ruleFlags({ rules }: Role): string[] | undefined {
  const [rule, ...more] = rules ?? [];
  const [group, resource] = [rule?.apiGroups?.[0], rule?.resources?.[0]];
  if (!rule || group === undefined || !resource || more.length > 0) return undefined;
  const target = describeTarget({ group, ...splitResource(resource) });
  const isSingle = rule.apiGroups?.length === 1 && rule.resources?.length === 1;
  if (!isSingle || !PLAIN_WORD.test(target) || !rule.verbs.every((verb) => PLAIN_VERBS.includes(verb)))
    return undefined;
  const names = (rule.resourceNames ?? []).map((name) => `--resource-name=${name}`);
  return [`--verb=${rule.verbs}`, `--resource=${target}`, ...names];
}

/** Creates both objects, and fails rather than overwrite either. kubectl's own flags are used where they say it exactly. */
export function createCommand(role: Role, binding: Binding): string {
  const flags = ruleFlags(role);
  if (!flags) return pipeCommand('create', [role, binding]);
  const create = ({ kind, metadata }: KubeObject, rest: string[]) =>
    join(['kubectl', 'create', kind.toLowerCase(), metadata.name, ...namespaceFlag(metadata.namespace), ...rest]);
  const subjects = (binding.subjects ?? []).map(({ kind, name, namespace }) =>
    kind === 'ServiceAccount' ? `--serviceaccount=${namespace}:${name}` : `--${kind.toLowerCase()}=${name}`,
  );
  const roleFlag = `--${role.kind.toLowerCase()}=${role.metadata.name}`;
  return `${create(role, flags)} &&\n${create(binding, [roleFlag, ...subjects])}`;
}
