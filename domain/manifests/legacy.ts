import { RBAC_GROUP } from '../rbac/kinds';
import { subjectOfUser } from '../rbac/subjects';
import { type Fields, fieldsOf, listOf, textOf } from './documents';

/** OpenShift 3 also served these kinds without a group. */
export const isLegacyApiVersion = (apiVersion: string) =>
  apiVersion === 'v1' || apiVersion.startsWith('authorization.openshift.io/');

/** Before OpenShift 3.7, roles and bindings were stored inside these. */
const POLICY_KINDS = new Map([
  ['Policy', { list: 'roles', member: 'role', kind: 'Role' }],
  ['ClusterPolicy', { list: 'roles', member: 'role', kind: 'ClusterRole' }],
  ['PolicyBinding', { list: 'roleBindings', member: 'roleBinding', kind: 'RoleBinding' }],
  ['ClusterPolicyBinding', { list: 'roleBindings', member: 'roleBinding', kind: 'ClusterRoleBinding' }],
]);

/** The legacy roles or bindings inside a Policy or PolicyBinding. Undefined for anything else. */
export function membersOfPolicy(policy: Fields): Fields[] | undefined {
  const layout = POLICY_KINDS.get(String(policy.kind));
  if (!layout || !isLegacyApiVersion(String(policy.apiVersion))) return undefined;
  // The scheduler's configuration file is a v1 Policy too.
  if (!(layout.list in policy) && !policy.metadata) return undefined;
  return listOf(policy[layout.list]).map((entry) => {
    const { name, [layout.member]: member } = fieldsOf(entry);
    const metadata = { name, namespace: fieldsOf(policy.metadata).namespace, ...fieldsOf(fieldsOf(member).metadata) };
    return { ...fieldsOf(member), apiVersion: policy.apiVersion, kind: layout.kind, metadata };
  });
}

const isEmpty = (value: unknown) => value == null || (Array.isArray(value) && value.length === 0);
const isOnlyStar = (value: unknown) => Array.isArray(value) && value.length === 1 && value[0] === '*';
const withoutEmpty = (fields: Fields) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));

function convertRule(legacy: unknown): Fields[] {
  const { attributeRestrictions, nonResourceURLs, ...rule } = fieldsOf(legacy);
  const urlRule = { verbs: rule.verbs, nonResourceURLs };
  if (isEmpty(rule.resources)) return [withoutEmpty({ ...rule, nonResourceURLs })];
  const grantsAll =
    rule.apiGroups == null &&
    isOnlyStar(rule.verbs) &&
    isOnlyStar(rule.resources) &&
    [attributeRestrictions, nonResourceURLs, rule.resourceNames].every(isEmpty);
  const apiGroups = isEmpty(rule.apiGroups) ? [grantsAll ? '*' : ''] : rule.apiGroups;
  return [withoutEmpty({ ...rule, apiGroups }), ...(isEmpty(nonResourceURLs) ? [] : [urlRule])];
}

function convertSubjects({ subjects, userNames, groupNames }: Fields): unknown {
  if (userNames == null && groupNames == null) {
    if (!Array.isArray(subjects)) return subjects;
    return subjects.map(fieldsOf).map(({ kind, name, namespace }) => {
      if (kind === 'ServiceAccount') return { kind, name, ...(namespace ? { namespace } : {}) };
      return { kind: textOf(kind)?.replace(/^System(?=User$|Group$)/, ''), name };
    });
  }
  // Even when empty, the lists of names replace `subjects`.
  const [users, groups] = [userNames ?? [], groupNames ?? []];
  if (!Array.isArray(users) || !Array.isArray(groups)) return 'not a list';
  return [
    ...users.map((name) => (typeof name === 'string' ? subjectOfUser(name) : { kind: 'User', name })),
    ...groups.map((name) => ({ kind: 'Group', name })),
  ];
}

function convertMetadata(metadata: Fields): Fields {
  const { 'openshift.io/reconcile-protect': protect, ...annotations } = fieldsOf(metadata.annotations);
  if (protect !== 'true' && protect !== 'false') return metadata;
  const autoupdate = String(protect === 'false');
  return { ...metadata, annotations: { ...annotations, 'rbac.authorization.kubernetes.io/autoupdate': autoupdate } };
}

/** A legacy role or binding as the RBAC object that OpenShift stores for it, or why OpenShift would refuse it. */
export function convertLegacy(legacy: Fields, namespace: string | undefined): Fields | string {
  const { userNames: _users, groupNames: _groups, ...shared } = legacy;
  const converted = { ...shared, metadata: convertMetadata(fieldsOf(legacy.metadata)) };
  if (!String(legacy.kind).endsWith('Binding')) {
    return { ...converted, rules: Array.isArray(legacy.rules) ? legacy.rules.flatMap(convertRule) : legacy.rules };
  }
  const roleRef = fieldsOf(legacy.roleRef);
  if (roleRef.namespace && roleRef.namespace !== namespace) {
    return `roleRef.namespace must be ${namespace ? `the binding's own (${namespace}) or ` : ''}empty`;
  }
  return {
    ...converted,
    // The legacy API ignores roleRef.kind.
    roleRef: { apiGroup: RBAC_GROUP, kind: roleRef.namespace ? 'Role' : 'ClusterRole', name: roleRef.name },
    subjects: convertSubjects(legacy),
  };
}

export const hasAttributeRestrictions = (legacy: Fields) =>
  listOf(legacy.rules).some((rule) => fieldsOf(rule).attributeRestrictions != null);
