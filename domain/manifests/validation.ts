import * as z from 'zod';
// Through `z.core`, every one of zod's locales would be bundled.
import { toDotPath } from 'zod/v4/core';
import type { Kind } from '../rbac/kinds';
import { type Fields, fieldsOf, isFields, listOf } from './documents';

const text = z.string({
  error: ({ input }) => {
    if (input === undefined) return 'is missing';
    if (input === null) return 'is empty';
    return typeof input === 'object' ? 'must be text' : 'must be text: put it in quotes';
  },
});
const name = text.min(1, 'is missing');
const list = <Item extends z.ZodType>(item: Item) => z.array(item, 'must be a list');
const fields = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.object(shape, { error: ({ input }) => (input == null ? 'is missing' : 'must be a mapping') });
const texts = list(text).nullish();
const textMap = z.record(z.string(), text.nullable(), 'must be a mapping').nullish();

const metadata = fields({
  name: name.regex(/^[^/%\0]*$/, 'may not contain "/", "%" or NUL').max(1024, 'is too long'),
  namespace: text.regex(/^[^/%\0]{0,253}$/, 'is not a namespace name').nullish(),
  uid: text.nullish(),
  resourceVersion: text.nullish(),
  creationTimestamp: text.nullish(),
  deletionTimestamp: text.nullish(),
  labels: textMap,
  annotations: textMap,
  finalizers: texts,
  ownerReferences: list(fields({ kind: text, name: text })).nullish(),
  managedFields: list(fields({ manager: text.nullish(), operation: text.nullish(), time: text.nullish() })).nullish(),
});

const rule = fields({ verbs: texts, apiGroups: texts, resources: texts, resourceNames: texts, nonResourceURLs: texts });
const selector = fields({
  matchLabels: textMap,
  matchExpressions: list(fields({ key: name, operator: name, values: texts })).nullish(),
});
const subject = fields({
  kind: z.enum(['User', 'Group', 'ServiceAccount'], 'must be User, Group or ServiceAccount'),
  name,
  namespace: text.nullish(),
  apiGroup: text.nullish(),
});
const roleRefTo = (...kinds: [string, ...string[]]) =>
  fields({ apiGroup: text.nullish(), kind: z.enum(kinds, `must be ${kinds.join(' or ')}`), name });

const anyObject = fields({ apiVersion: text, kind: text, metadata });
const role = anyObject.extend({ rules: list(rule).nullish() });
const binding = anyObject.extend({ subjects: list(subject).nullish() });

const RBAC_SCHEMAS = {
  Role: role,
  ClusterRole: role.extend({ aggregationRule: fields({ clusterRoleSelectors: list(selector).nullish() }).nullish() }),
  RoleBinding: binding.extend({ roleRef: roleRefTo('Role', 'ClusterRole') }),
  ClusterRoleBinding: binding.extend({ roleRef: roleRefTo('ClusterRole') }),
};

const SCHEMAS: Record<Kind, z.ZodObject> = {
  ...RBAC_SCHEMAS,
  ServiceAccount: anyObject,
  Namespace: anyObject,
  Group: anyObject.extend({ users: texts }),
  SecurityContextConstraints: anyObject.extend({ users: texts, groups: texts }),
};

/** What keeps this from being an object of its kind, such as "rules[0].verbs must be a list". */
export function faultOf(kind: Kind, object: Fields): string | undefined {
  const [issue] = SCHEMAS[kind].safeParse(object).error?.issues ?? [];
  return issue && `${toDotPath(issue.path)} ${issue.message}`;
}

/**
 * Drops the fields that RBAC does not have, as a lenient API server does, and names them. They matter: a rule with a
 * misspelt `resourceNames` grants every name.
 */
export function withoutUnknownFields(kind: Kind, object: Fields): { known: Fields; unknown: string[] } {
  const unknown: string[] = [];
  if (!Object.hasOwn(RBAC_SCHEMAS, kind)) return { known: object, unknown };
  const prune = (value: unknown, { shape }: z.ZodObject, path: string) => {
    const entries = Object.entries(fieldsOf(value));
    unknown.push(...entries.flatMap(([key]) => (Object.hasOwn(shape, key) ? [] : [path + key])));
    return Object.fromEntries(entries.filter(([key]) => Object.hasOwn(shape, key)));
  };
  const known = prune(object, SCHEMAS[kind], '');
  if (known.rules) known.rules = listOf(known.rules).map((each, at) => prune(each, rule, `rules[${at}].`));
  if (known.subjects)
    known.subjects = listOf(known.subjects).map((each, at) => prune(each, subject, `subjects[${at}].`));
  if (isFields(known.roleRef)) known.roleRef = prune(known.roleRef, RBAC_SCHEMAS.RoleBinding.shape.roleRef, 'roleRef.');
  return { known, unknown };
}
