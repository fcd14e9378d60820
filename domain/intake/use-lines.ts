import type { NativeAuditEvent } from '../history/audit-event';
import { ALL_KINDS, KINDS } from '../rbac/kinds';

// Nearly every line of an audit log counts only as use: it is no refusal, and no write to a recorded kind. The API
// server writes its fields in a fixed order, so such a line can be told, and read, in a fraction of JSON.parse's time.
// A quote within a JSON string is always escaped, so no name or query can pass for one of these patterns.

const WRITE_VERB = 'create|update|patch|delete|deletecollection';
const RECORDED_RESOURCE = ALL_KINDS.map((kind) => KINDS[kind].resource).join('|');
const OPENING = '{"kind":"Event","apiVersion":"audit.k8s.io/';

const REFUSAL = '"code":403';
const MENTIONS_RECORDED = new RegExp(`"resource":"(?:${RECORDED_RESOURCE})"`);
const IS_WRITE = new RegExp(`"verb":"(?:${WRITE_VERB})"`);
const VERB_FIELD = '","verb":"';

/** Whether a line is surely an event that counts only as use. False means that it has to be parsed. */
export function isOnlyUse(line: string): boolean {
  if (line.lastIndexOf(OPENING, 0) !== 0 || !(line.endsWith('}') || line.endsWith('}\r'))) return false;
  const verbAt = line.indexOf(VERB_FIELD);
  if (verbAt < 0 || line.includes(REFUSAL, verbAt)) return false;
  // Writes are the rarer, and none starts as get, list or watch do.
  if ('glw'.includes(line.charAt(verbAt + VERB_FIELD.length))) return true;
  return !(MENTIONS_RECORDED.test(line) && IS_WRITE.test(line));
}

export const stageTimeOf = (line: string) => Date.parse(/"stageTimestamp":"([^"]+)"/.exec(line)?.[1] ?? '');

const PLAIN = String.raw`[^"\\]*`;
const kept = (field: string) => `"${field}":"(${PLAIN})"`;
const keptIfAny = (field: string) => `(?:,${kept(field)})?`;
const passed = (field: string) => `(?:,"${field}":"${PLAIN}")?`;

const USE_LINE = new RegExp(
  [
    String.raw`^\{"kind":"Event","apiVersion":"audit\.k8s\.io/v1","level":"Metadata",`,
    String.raw`${kept('auditID')},${kept('stage')},"requestURI":"([^"\\?]*)(?:\?[^"]*)?",${kept('verb')}`,
    String.raw`,"user":\{${kept('username')}${passed('uid')},"groups":\["([^\]\\]*)"\](?:,"extra":\{[^}]*\})?\}`,
    String.raw`,"sourceIPs":\[[^\]]*\]${passed('userAgent')}`,
    String.raw`(?:,"objectRef":\{${kept('resource')}${keptIfAny('namespace')}${keptIfAny('name')}${passed('uid')}`,
    String.raw`${keptIfAny('apiGroup')}${passed('apiVersion')}${passed('resourceVersion')}${keptIfAny('subresource')}\})?`,
    String.raw`,"responseStatus":\{"metadata":\{\}${passed('status')}${passed('message')},"code":([12]\d\d)\}`,
    `,${kept('requestReceivedTimestamp')},${kept('stageTimestamp')}`,
    String.raw`,"annotations":\{"authorization\.k8s\.io/decision":"allow"[^{}]*\}\}\r?$`,
  ].join(''),
);
const [WRITES, RECORDED] = [new Set(WRITE_VERB.split('|')), new Set(RECORDED_RESOURCE.split('|'))];
const ALLOWED = { 'authorization.k8s.io/decision': 'allow' };
/** The strings cut from a line keep all of it in memory. */
const LONGEST_USE_LINE = 4096;

/** The fields that a tally needs from the commonest sort of line. Undefined means that it has to be parsed. */
export function readUseLine(line: string): NativeAuditEvent | undefined {
  const match = line.length <= LONGEST_USE_LINE && USE_LINE.exec(line);
  if (!match) return undefined;
  const [, auditID, stage, requestURI, verb = '', username, groups = '', resource = '', namespace, name] = match;
  if (WRITES.has(verb) && RECORDED.has(resource)) return undefined;
  const [apiGroup, subresource, code, requestReceivedTimestamp, stageTimestamp] = match.slice(10);
  return {
    auditID,
    stage,
    requestURI,
    verb,
    user: { username, groups: groups.split('","') },
    objectRef: { resource, namespace, name, apiGroup, subresource },
    responseStatus: { code: Number(code) },
    requestReceivedTimestamp,
    stageTimestamp,
    annotations: ALLOWED,
  };
}
