import { looksLikeJson } from '../manifests/json-splitter';

const AUDIT_FIELD = /"(auditID|AuditId|protoPayload)\\?"/;
/** Ahead of the record may stand a node's name, a time, or the file name that grep prints. */
const AUDIT_LINE = /^(?![\s#])[^{\n]{0,500}\{.*"(auditID|AuditId|protoPayload)\\?"/m;
const FIRST_CONTENT_LINE = /^[ \t]*([^\s#/].*)(\r?\n)?/m;

/** "lines" is JSON with one record to a line. */
export function textFormatOf(head: string): 'lines' | 'json' | 'yaml' {
  if (!looksLikeJson(head)) return AUDIT_LINE.test(head) ? 'lines' : 'yaml';
  // JSON is YAML, so a file that mixes the two is read as that.
  if (/^---/m.test(head)) return 'yaml';
  const [, first = '', newline] = FIRST_CONTENT_LINE.exec(head) ?? [];
  const isRecord = !newline || first.trimEnd().endsWith('}') || first.startsWith('{"kind":"Event",');
  return first.startsWith('{') && isRecord ? 'lines' : 'json';
}

/** For a file met in a folder or an archive, which also hold pod logs, metrics and the like. */
export const mayHoldEvidence = (name: string, head: string) =>
  /\.(ya?ml|json)(\.gz)?$/i.test(name) ||
  AUDIT_FIELD.test(head) ||
  (/^\s*\{?\s*"?apiVersion"?\s*:/m.test(head.slice(0, 2048)) && !/\.(md|rst|adoc|sh|go|py|tpl|log|html)$/i.test(name));

/** By its text or, where that is beyond recognition, by its name. */
export const isAuditLog = (name: string, head: string) =>
  AUDIT_FIELD.test(head) || /audit[^/]*\.(log|jsonl|ndjson)\b[^/]*$/i.test(name);

export const EXPORT_START = '{"rolecall":"export",';
