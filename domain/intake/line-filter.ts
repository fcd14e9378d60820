import { ALL_KINDS, KINDS } from '../rbac/kinds';

const RECORDED_RESOURCE = new RegExp(`"resource":"(?:${ALL_KINDS.map((kind) => KINDS[kind].resource).join('|')})"`);
const WRITE = /"verb":"(?:create|update|patch|delete)/;

/**
 * Whether a line is surely an event that counts only as use: no refusal, and no write to a recorded kind. Only the API
 * server's own compact form is judged, since only there can a field's text be searched for.
 */
export const isOnlyUse = (line: string) =>
  line.startsWith('{"kind":"Event","apiVersion":"audit.k8s.io/') &&
  line.trimEnd().endsWith('}') &&
  !line.includes('403,') &&
  !line.includes('403}') &&
  !(WRITE.test(line) && RECORDED_RESOURCE.test(line));

export const stageTimeOf = (line: string) => Date.parse(/"stageTimestamp":"([^"]+)"/.exec(line)?.[1] ?? '');
