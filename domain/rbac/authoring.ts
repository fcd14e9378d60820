import { dump } from 'js-yaml';
import { apiVersionOf, RBAC_GROUP } from './kinds';
import type { Binding, BindingSubject, KubeObject, ObjectRef, PolicyRule, Role } from './objects';
import type { Subject } from './subjects';

const MAX_NAME_LENGTH = 63;

/** Words as a name that needs no quoting anywhere: "runner-patch-deployments". */
export const nameFrom = (...words: (string | undefined)[]) =>
  (
    words
      .join(' ')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? ['access']
  )
    .join('-')
    .slice(0, MAX_NAME_LENGTH)
    .replace(/-$/, '');

export const bindingSubjectOf = ({ kind, name, namespace }: Subject): BindingSubject =>
  kind === 'ServiceAccount' ? { kind, name, namespace } : { apiGroup: RBAC_GROUP, kind, name };

const metadataOf = (name: string, namespace?: string) => (namespace ? { name, namespace } : { name });

/** A Role, or without a namespace a ClusterRole. */
export function newRole(name: string, rules: PolicyRule[], namespace?: string): Role {
  const kind = namespace ? 'Role' : 'ClusterRole';
  return { apiVersion: apiVersionOf(kind), kind, metadata: metadataOf(name, namespace), rules };
}

/** A RoleBinding, or without a namespace a ClusterRoleBinding. */
export function newBinding(name: string, role: ObjectRef, subjects: readonly Subject[], namespace?: string): Binding {
  const kind = namespace ? 'RoleBinding' : 'ClusterRoleBinding';
  return {
    apiVersion: apiVersionOf(kind),
    kind,
    metadata: metadataOf(name, namespace),
    roleRef: { apiGroup: RBAC_GROUP, kind: role.kind === 'Role' ? 'Role' : 'ClusterRole', name: role.name },
    subjects: subjects.map(bindingSubjectOf),
  };
}

/** The two objects, both called `name`, that give a subject these rules in a namespace or cluster-wide. */
export function roleAndBinding(name: string, subject: Subject, rules: PolicyRule[], namespace?: string) {
  const role = newRole(name, rules, namespace);
  return [role, newBinding(name, { kind: role.kind, name }, [subject], namespace)] as [Role, Binding];
}

/** The object without what the API server assigns, so that it can be created again. */
export function asManifest<O extends KubeObject>(object: O): O {
  const { name, namespace, labels, annotations } = object.metadata;
  const { apiVersion, kind, metadata: _assigned, ...content } = object;
  return { apiVersion, kind, metadata: { name, namespace, labels, annotations }, ...content } as O;
}

// Double quotes stay readable inside a shell's single ones.
const LAYOUT = { noRefs: true, seqNoIndent: true, lineWidth: -1, quoteStyle: 'double' } as const;

export const toYamlDocuments = (objects: readonly KubeObject[]) =>
  objects.map((object) => dump(object, LAYOUT)).join('---\n');
