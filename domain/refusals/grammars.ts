import type { PolicyRule } from '../rbac/objects';
import { splitResource } from '../rbac/rules';
import { QUOTED, quotedWords, unquote } from './quoting';
import { newRefusal, type Reading, type Refusal } from './refusal';

/** What stands before "is forbidden". */
export type Target = Partial<Pick<Refusal, 'apiGroup' | 'resource' | 'subresource' | 'name'>>;

const MAX_REASON_LENGTH = 1000;

/** In these sources a space is any one blank, since lines may be folded, and <name> captures a quoted string. */
const pattern = (source: string, flags = '') =>
  new RegExp(
    source.replaceAll(' ', String.raw`\s`).replace(/(?<!\?)<(\w+)>/g, (_, name) => QUOTED.replace('(', `(?<${name}>`)),
    flags,
  );

const VERB = String.raw`(?<verb>[\w*:-]+)`;
const DOTTED = String.raw`(?<dotted>[\w.*/-]+)`;
const NAMESPACE = '"(?<namespace>[a-z0-9-]*)"';
const SCOPE = `(?:in the namespace ${NAMESPACE}|at the cluster scope)`;

/** From today's wording back to OpenShift 3's. */
const DENIALS = [
  `${VERB} resource <resource> in API group <apiGroup> ${SCOPE}`,
  `${VERB} path <path>`,
  `${VERB} ${DOTTED} ${SCOPE}`,
  `${VERB} (?:all )?${DOTTED} in the cluster`,
  `${VERB} ${DOTTED} in project ${NAMESPACE}`,
  `${VERB} (?<project>project) ${NAMESPACE}`,
  '<verb> on <path>',
  `<verb> <dotted> with name <name> in project ${NAMESPACE}`,
].map((source) => pattern(`^[Uu]ser <user> cannot ${source}`));

/** "deployments.apps/scale" */
export function readDotted(dotted: string): Target {
  const { resource: qualified, subresource } = splitResource(dotted);
  const [resource, ...group] = qualified.split('.');
  return { resource, apiGroup: group.join('.'), subresource };
}

/** The rest of the message: it ends with its line, or with the JSON or logfmt string that holds it. */
export const readReason = (text: string) =>
  text
    .slice(0, MAX_REASON_LENGTH)
    .split(/\n|(?<!\\)"(?:,\s?"|\s?\}|\s[\w.]+=)/)[0]
    ?.replace(/^([^"]*(?:"[^"]*"[^"]*)*)",?$/, '$1')
    .trim() || undefined;

const MISSING_ROLE = pattern(
  String.raw`\b(?<cluster>cluster)?role(?<plural>s|bindings)?(?:\.rbac\.authorization\.k8s\.io)? <name> not found`,
  'g',
);

export function readMissingRoles(text: string): Refusal['missingRoles'] {
  const roles = Array.from(text.matchAll(MISSING_ROLE), ({ groups: { cluster, plural, name = '' } = {} }) => ({
    // A plural names the kind being written. In a namespace, the missing role could be of either kind.
    kind: cluster ? ('ClusterRole' as const) : plural ? null : ('Role' as const),
    name: unquote(name),
  }));
  return roles.length > 0 ? roles : null;
}

export function readDenial(text: string, target: Target): Reading | undefined {
  const match = DENIALS.map((denial) => denial.exec(text)).find(Boolean);
  if (!match) return undefined;
  const said = Object.fromEntries(Object.entries(match.groups ?? {}).map(([key, raw]) => [key, raw && unquote(raw)]));
  const rest = text.slice(match[0].length);
  const reason = /^\.?:\s/.test(rest) ? readReason(rest.replace(/^\.?:\s/, '')) : undefined;
  const asked =
    said.path !== undefined
      ? { path: said.path }
      : {
          name: said.name || target.name,
          namespace: said.namespace ?? '',
          ...(said.project && { apiGroup: '', resource: 'projects', name: said.namespace }),
          ...(said.dotted && readDotted(said.dotted)),
          ...(said.resource && { apiGroup: said.apiGroup, ...splitResource(said.resource) }),
        };
  const missingRoles = /^\.?:\sRBAC:/.test(rest) ? readMissingRoles(rest) : null;
  return { refusal: newRefusal('denied', { user: said.user, verb: said.verb, ...asked, missingRoles }), reason };
}

const KUBELET = pattern(
  String.raw`^Forbidden \(user=(?<user>[^,]+), verb=(?<verb>\w+), resource=(?<resource>\w+), subresource(?:\(s\))?=\[?(?<subresource>\w*)`,
);

export function readKubeletDenial(text: string): Reading | undefined {
  const said = KUBELET.exec(text)?.groups;
  const subresource = said?.subresource || null;
  return said && { refusal: newRefusal('denied', { ...said, subresource, apiGroup: '', namespace: '' }) };
}

const RULE_FIELDS = {
  APIGroups: 'apiGroups',
  Resources: 'resources',
  ResourceNames: 'resourceNames',
  NonResourceURLs: 'nonResourceURLs',
  Verbs: 'verbs',
} as const;

const QUOTED_LIST = String.raw`\[((?:"(?:[^"\\]|\\.)*"\s?)*)\]`;
const LABELLED_FIELD = pattern(`(${Object.keys(RULE_FIELDS).join('|')}):${QUOTED_LIST}`, 'g');
const LABELLED_RULE = pattern(String.raw`\{(?:${LABELLED_FIELD.source},? ?){1,5}\}`, 'g');
const BARE_LIST = String.raw`\[([^\[\]]*)\]`;
const POSITIONAL_RULE = pattern(String.raw`\{${Array(5).fill(BARE_LIST).join(' ')}\}`, 'g');

const bareWords = (list = '') => list.split(/\s/).filter(Boolean);

/** Rules as the API server prints them. Whatever a log put between them is passed over. */
function readRules(text: string): PolicyRule[] {
  const labelled = Array.from(text.matchAll(LABELLED_RULE), ([rule]): PolicyRule => {
    const fields = Array.from(rule.matchAll(LABELLED_FIELD), ([, label, list = '']) => [
      RULE_FIELDS[label as keyof typeof RULE_FIELDS],
      quotedWords(list),
    ]);
    const { verbs = [], ...what } = Object.fromEntries(fields);
    return { ...what, verbs };
  });
  const positional = Array.from(text.matchAll(POSITIONAL_RULE), (lists): PolicyRule => {
    const [verbs = [], groups = [], resources, names = [], urls = []] = lists.slice(1).map(bareWords);
    if (urls.length > 0) return { nonResourceURLs: urls, verbs };
    // The core group is the empty string, which this form prints as nothing.
    const apiGroups = groups.length > 0 ? groups : [''];
    return { apiGroups, resources, ...(names.length > 0 && { resourceNames: names }), verbs };
  });
  return [...labelled, ...positional];
}

const ESCALATIONS = [
  String.raw`user <user> \(groups=(?<groups>${QUOTED_LIST})\) is attempting to grant RBAC permissions not currently held`,
  'user <user> cannot grant extra privileges',
  'attempt to grant extra privileges',
  'must have cluster-admin privileges to use the aggregationRule',
].map((source) => pattern(`^${source}`));

const OLD_WRITER = pattern(String.raw`user=&\{(?<user>[^\s{]+) (?:[^\s\[{]* )?\[(?<groups>[^\[\]]*)\]`);

export function readEscalation(text: string, target: Target): Reading | undefined {
  const match = ESCALATIONS.map((escalation) => escalation.exec(text)).find(Boolean);
  if (!match) return undefined;
  const { user, groups } = match.groups ?? {};
  const rest = text.slice(match[0].length);
  // The old wording goes on to list the rules that the writer does hold.
  const missingRules = readRules(rest.split(/user=&\{|ownerrules=/, 1)[0] ?? '');
  const old = OLD_WRITER.exec(rest)?.groups;
  const refusal = newRefusal('escalation', {
    ...target,
    user: user === undefined ? old?.user : unquote(user),
    groups: groups === undefined ? old && bareWords(old.groups) : quotedWords(groups),
    missingRules: missingRules.length > 0 ? missingRules : null,
    missingRoles: /resolution\serrors:|ruleResolutionErrors=/.test(rest) ? readMissingRoles(rest) : null,
  });
  return { refusal, reason: match[0].startsWith('must') ? readReason(match[0]) : undefined };
}
