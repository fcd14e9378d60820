import type { NativeAuditEvent } from '../history/audit-event';
import { type Fields, fieldsOf, isFields } from '../manifests/documents';
import { fromGkeEntry } from './gke';

/** "broken" is a record that holds an event which cannot be parsed, as when a log service cuts long ones short. */
export type Unwrapped = NativeAuditEvent | 'broken';

/** Where log services put an array of records: AKS, the AWS CLI, and CloudWatch subscriptions. */
const RECORD_LISTS = ['records', 'events', 'logEvents'];
/** Where they put the event: CloudWatch and its Insights, AKS, Log Analytics, Loki, Elasticsearch and Fluentd. */
const ENVELOPES = ['message', '@message', 'properties', 'log', 'log_s', 'line', '_source', 'structured'];
const DEEPEST_ENVELOPE = 4;

function parsed(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  try {
    return JSON.parse(value);
  } catch {
    // Such as Azure's "skipped-too-big-size-object" in place of a body.
    return undefined;
  }
}

/** A row of the AKSAudit table. Exports give its structured columns either as they are or as JSON text. */
const fromAksRow = (row: Fields) =>
  ({
    auditID: row.AuditId,
    stage: row.Stage,
    verb: row.Verb,
    requestURI: row.RequestUri,
    user: parsed(row.User),
    impersonatedUser: parsed(row.ImpersonatedUser),
    sourceIPs: parsed(row.SourceIps),
    userAgent: row.UserAgent,
    objectRef: parsed(row.ObjectRef),
    responseStatus: parsed(row.ResponseStatus),
    requestObject: parsed(row.RequestObject),
    responseObject: parsed(row.ResponseObject),
    requestReceivedTimestamp: row.RequestReceivedTime,
    stageTimestamp: row.StageReceivedTime ?? row.TimeGenerated,
    annotations: parsed(row.Annotations),
  }) as NativeAuditEvent;

/** The audit events in a parsed record of any known log format. Undefined when it is something else. */
export function unwrapAuditEvents(record: Fields, depth = 0): Unwrapped[] | undefined {
  // OpenShift Logging forwards the event's own fields with more beside them. `toAuditEvent` checks each type.
  if ('auditID' in record) return [record];
  if ('AuditId' in record) return [fromAksRow(record)];
  if ('protoPayload' in record) {
    const event = fromGkeEntry(record);
    return event && [event];
  }
  if (depth >= DEEPEST_ENVELOPE || ('kind' in record && 'metadata' in record)) return undefined;

  const records = RECORD_LISTS.map((key) => record[key]).find(Array.isArray);
  if (records) return records.flatMap((each) => unwrapAuditEvents(fieldsOf(each), depth + 1) ?? []);
  for (const key of ENVELOPES) {
    const content = record[key];
    const isEventText = typeof content === 'string' && content.includes('"auditID"');
    const inner = isEventText ? parsed(content) : content;
    if (isEventText && !inner) return ['broken'];
    const events = isFields(inner) ? unwrapAuditEvents(inner, depth + 1) : undefined;
    if (events) return events;
  }
  return undefined;
}
