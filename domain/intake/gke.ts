import type { NativeAuditEvent } from '../history/audit-event';
import { type Fields, fieldsOf, isFields, textOf } from '../manifests/documents';

/** Indexed by gRPC status code. */
const HTTP_CODES = [200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401];
const NAMESPACE_SUBRESOURCES = ['status', 'finalize'];

function withoutType(body: unknown) {
  if (!isFields(body)) return undefined;
  const { '@type': _type, ...object } = body;
  return object;
}

/** Reads `GROUP/VERSION[/namespaces/NS]/RESOURCE[/NAME[/SUBRESOURCE]]`. Anything else is a path. */
function targetOf(resourceName: string): Pick<NativeAuditEvent, 'objectRef' | 'requestURI'> {
  const [group = '', version = '', ...rest] = resourceName.split('/');
  if (!/^v\d/.test(version) || rest.length === 0) return { requestURI: `/${resourceName.replace(/^\//, '')}` };
  const namespace = rest[0] === 'namespaces' ? rest[1] : undefined;
  const isNamespaced = namespace && rest[2] && !NAMESPACE_SUBRESOURCES.includes(rest[2]);
  const [resource, name, subresource] = isNamespaced ? rest.slice(2) : rest;
  const apiGroup = group === 'core' ? '' : group;
  return {
    requestURI: [apiGroup ? `/apis/${apiGroup}` : '/api', version, ...rest].join('/'),
    objectRef: { apiGroup, resource, name, subresource, namespace },
  };
}

/** A Cloud Logging entry as the event that it was made from. GKE drops the groups and the query string. */
export function fromGkeEntry(entry: Fields): NativeAuditEvent | undefined {
  const payload = fieldsOf(entry.protoPayload);
  const method = textOf(payload.methodName);
  if (!method?.startsWith('io.k8s.')) return undefined;
  const verb = method.slice(method.lastIndexOf('.') + 1);
  const { principalEmail, authoritySelector } = fieldsOf(payload.authenticationInfo);
  const { callerIp, callerSuppliedUserAgent } = fieldsOf(payload.requestMetadata);
  const status = fieldsOf(payload.status);
  const [requestObject, responseObject] = [withoutType(payload.request), withoutType(payload.response)];
  const code = HTTP_CODES[Number(status.code ?? 0)] ?? 500;
  const { objectRef, requestURI } = targetOf(textOf(payload.resourceName) ?? '');
  const sentVersion = verb === 'update' ? textOf(fieldsOf(requestObject?.metadata).resourceVersion) : undefined;
  return {
    auditID: textOf(fieldsOf(entry.operation).id) ?? textOf(entry.insertId),
    stage: 'ResponseComplete',
    verb,
    requestURI,
    user: { username: textOf(principalEmail) },
    impersonatedUser: { username: textOf(authoritySelector) },
    sourceIPs: typeof callerIp === 'string' ? [callerIp] : [],
    userAgent: textOf(callerSuppliedUserAgent),
    objectRef: objectRef && { ...objectRef, resourceVersion: sentVersion },
    responseStatus: {
      code: code === 200 && verb === 'create' ? 201 : code,
      message: code === 200 ? undefined : textOf(status.message),
      details: { uid: textOf(fieldsOf(responseObject?.details).uid) },
    },
    requestObject,
    responseObject,
    timestamp: textOf(entry.timestamp),
    annotations: fieldsOf(entry.labels) as Record<string, string>,
  };
}
