import { readFileSync } from 'node:fs';
import { type NativeAuditEvent, toAuditEvent } from './audit-event';
import { writesOf } from './audit-extract';

export const recordedEvents = (file: string): NativeAuditEvent[] =>
  readFileSync(new URL(`../../demo/incidents/${file}`, import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

const START = Date.parse('2026-03-01T03:00:00Z');

/** Scenarios count in seconds from one instant. */
export const second = (seconds: number) => START + seconds * 1000;
const iso = (seconds: number) => new Date(second(seconds)).toISOString();
const stamp = (seconds: number) => iso(Math.floor(seconds)).replace('.000', '');

/** RoleBinding prod/b. With `by`, managedFields holds that manager's write at that second. */
export const binding = (version: number, { users = ['bob'], by, uid = 'u1', created = 0, ...metadata } = {}) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'RoleBinding',
  metadata: {
    name: 'b',
    namespace: 'prod',
    uid,
    resourceVersion: String(version),
    creationTimestamp: stamp(created),
    ...(by && { managedFields: [{ manager: by[0], operation: 'Update', time: stamp(by[1]) }] }),
    ...metadata,
  },
  roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
  subjects: users.map((name) => ({ apiGroup: 'rbac.authorization.k8s.io', kind: 'User', name })),
});

export const watched = (at: number, type: string, object, manager = object.metadata.managedFields?.[0].manager) => ({
  type,
  object,
  source: 'watched',
  at: second(at),
  manager: type === 'deleted' ? undefined : manager,
});

/** An audit event about RoleBinding prod/b that was answered at `at`. */
export function event(at: number, user: string, verb: string, options = {}): NativeAuditEvent {
  const {
    code = verb === 'create' ? 201 : 200,
    query = '',
    took = 0.01,
    agent = 'tool',
    sent,
    deletedUid,
    ...rest
  } = options;
  const { name = verb === 'deletecollection' ? '' : 'b', ...fields } = rest;
  return {
    auditID: `${at}/${user}`,
    stage: 'ResponseComplete',
    verb,
    requestURI: `/apis/rbac.authorization.k8s.io/v1/namespaces/prod/rolebindings/${name}${query}`,
    user: { username: user },
    userAgent: `${agent}/v1`,
    objectRef: {
      apiGroup: 'rbac.authorization.k8s.io',
      resource: 'rolebindings',
      namespace: 'prod',
      name,
      resourceVersion: sent?.toString(),
    },
    responseStatus: { code, details: { uid: deletedUid } },
    requestReceivedTimestamp: iso(at - took),
    stageTimestamp: iso(at),
    ...fields,
  };
}

export const writesIn = (events: NativeAuditEvent[]) =>
  events.flatMap((native) => writesOf(toAuditEvent(native))).sort((a, b) => a.at - b.at);
