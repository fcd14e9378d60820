import { apiVersionOf, isKind, KINDS, type Kind, parseKind, RBAC_GROUP, RBAC_KINDS } from '../rbac/kinds';
import { describeRef, type KubeObject } from '../rbac/objects';
import { allOf } from '../wording';
import { type Fields, fieldsOf, listOf, textOf, type WarningCode } from './documents';
import { convertLegacy, hasAttributeRestrictions, isLegacyApiVersion } from './legacy';
import { excessOf } from './limits';
import { faultOf, withoutUnknownFields } from './validation';

export const DEFAULT_NAMESPACE = 'default';

/** The recorded kind of an object. Other API groups have a Role or a Group too. */
export function recordedKindOf({ apiVersion, kind }: Fields): Kind | undefined {
  if (typeof kind !== 'string' || !isKind(kind)) return undefined;
  // Without an apiVersion it is taken for ours, so that it is reported and not passed over.
  if (typeof apiVersion !== 'string' || apiVersion === 'v1') return kind;
  if (RBAC_KINDS.includes(kind) && isLegacyApiVersion(apiVersion)) return kind;
  return apiVersion.split('/')[0] === KINDS[kind].group ? kind : undefined;
}

/** The recorded kind that an object's `kind` is a misspelling of. The API server would refuse it. */
export function intendedKindOf({ apiVersion, kind }: Fields): Kind | undefined {
  const intended = parseKind(String(kind).normalize('NFKC').replace(/\W/g, ''));
  return intended && recordedKindOf({ apiVersion, kind: intended });
}

const withoutNulls = (fields: Fields) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null));

function withDefaults(kind: Kind, object: Fields, home: string | undefined): KubeObject {
  const { namespace: _written, ...metadata } = withoutNulls(fieldsOf(object.metadata));
  for (const key of ['labels', 'annotations']) {
    if (!metadata[key]) continue;
    metadata[key] = Object.fromEntries(Object.entries(metadata[key]).map(([name, value]) => [name, value ?? '']));
  }
  const result: Fields = {
    ...object,
    apiVersion: apiVersionOf(kind),
    metadata: { name: metadata.name, ...(home && { namespace: home }), ...metadata },
  };
  if (RBAC_KINDS.includes(kind)) {
    if (object.roleRef) result.roleRef = { apiGroup: RBAC_GROUP, ...withoutEmptyGroup(object.roleRef) };
    if (object.rules) result.rules = listOf(object.rules).map((rule) => withVerbs(withoutNulls(fieldsOf(rule))));
    result.subjects = listOf(object.subjects)
      .map(withoutEmptyGroup)
      .map((subject) => (subject.kind === 'ServiceAccount' ? subject : { apiGroup: RBAC_GROUP, ...subject }));
    if (listOf(object.subjects).length === 0) delete result.subjects;
  }
  // It has passed the schema of its kind.
  return result as unknown as KubeObject;
}

const withVerbs = (rule: Fields) => ({ ...rule, verbs: rule.verbs ?? [] });

function withoutEmptyGroup(value: unknown): Fields {
  const { apiGroup, ...rest } = withoutNulls(fieldsOf(value));
  return apiGroup ? { apiGroup, ...rest } : rest;
}

/** An object as a current API server would store it: converted to v1, defaulted, and without a stray namespace. */
export function normalize(
  kind: Kind,
  written: Fields,
  defaultNamespace: string,
  warn: (code: WarningCode, message: string) => void,
): KubeObject | undefined {
  const metadata = fieldsOf(written.metadata);
  const namespace = KINDS[kind].namespaced ? (textOf(metadata.namespace) ?? defaultNamespace) : undefined;
  const name = textOf(metadata.name)?.slice(0, 253);
  const title = name ? describeRef({ kind, name, namespace }) : `a ${kind}`;
  const skip = (code: WarningCode, why: string) => void warn(code, `skipped ${title}: ${why}.`);

  const excess = excessOf(written);
  if (excess) return skip('too-large', excess);
  const isLegacy = RBAC_KINDS.includes(kind) && isLegacyApiVersion(String(written.apiVersion));
  const converted = isLegacy ? convertLegacy(written, namespace) : written;
  if (typeof converted === 'string') return skip('invalid', converted);
  const fault = faultOf(kind, converted);
  if (fault) return skip('invalid', fault);

  if (isLegacy && hasAttributeRestrictions(written)) {
    const message = `${title} has a rule with attributeRestrictions. OpenShift ignores them, so it was read as unrestricted.`;
    warn('attribute-restrictions', message);
  }
  const { known, unknown } = withoutUnknownFields(kind, converted);
  if (unknown.length > 0)
    warn('unknown-field', `${title}: ignored ${allOf(unknown, 5)}, which a ${kind} does not have.`);
  return withDefaults(kind, known, namespace);
}
