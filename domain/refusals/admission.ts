import { objectRef } from '../rbac/objects';
import { type Case, type Explanation, newDiagnosis, type Past } from './case';
import { explainNodeSelection } from './node-selection';

const NODE_SELECTION = /node selection by .*prohibited by policy/;
const POD_SECURITY = /violates PodSecurity/;
const ENFORCE = 'pod-security.kubernetes.io/enforce';

/** What refused, and where to look, by the words that it uses. */
const PLUGINS: [RegExp, string, string][] = [
  [
    /security context constraint/,
    'no SecurityContextConstraints that the pod’s service account may use admits it',
    'Change the pod’s security context, or grant its service account “use” on one that fits. When a controller creates the pod, your own rights do not count.',
  ],
  [
    POD_SECURITY,
    'Pod Security admission refused it',
    `No role lifts this, not even cluster-admin. Change the pod’s security context, or the namespace’s ${ENFORCE} label.`,
  ],
  [/(exceeded|failed) quota/, 'a ResourceQuota refused it', 'See the quotas of the namespace.'],
  [/usage per (Container|Pod|PersistentVolumeClaim)/, 'a LimitRange refused it', 'See the limits of the namespace.'],
  [/being terminated/, 'its namespace is being deleted', 'Nothing can be created there until that ends.'],
  [/error looking up service account/, 'its service account does not exist', 'Create the account, or mend its name.'],
  [/admission webhook/, 'an admission webhook refused it', 'See the webhook that the message names.'],
  [/ValidatingAdmissionPolicy/, 'a ValidatingAdmissionPolicy refused it', 'See the policy that the message names.'],
  [/^node "/, 'NodeRestriction admission refused it', 'A kubelet may change only its own Node and pods.'],
];

const pluginOf = (reason: string) => PLUGINS.find(([words]) => words.test(reason));

/** Whole reasons cannot be compared: a pasted one may be cut short, and a quota's has figures that move. */
export const isSamePlugin = (a: string, b: string) => pluginOf(a) === pluginOf(b);

function enforcedLevel({ namespace }: Case, past?: Past): string[] {
  const stored = namespace && past?.snapshot.get(objectRef('Namespace', namespace));
  if (!stored) return [];
  const level = stored.metadata.labels?.[ENFORCE];
  return [
    level
      ? `Namespace ${namespace} has ${ENFORCE}=${level}.`
      : `Namespace ${namespace} has no such label, so the API server’s default level applies.`,
  ];
}

export function explainAdmission(known: Case, past?: Past): Explanation {
  const { refusal, reason = '', subject } = known;
  if (NODE_SELECTION.test(reason)) return explainNodeSelection(known, past);
  const [, what = 'admission refused it', advice = 'The message gives the reason.'] = pluginOf(reason) ?? [];
  const target = [refusal.resource, refusal.name].filter(Boolean).join(' ') || 'this object';
  const summary = `This is not RBAC: the request for ${target} was authorized, but ${what}.`;
  const details = [advice, ...(POD_SECURITY.test(reason) ? enforcedLevel(known, past) : [])];
  return { diagnosis: newDiagnosis('admission', summary, { subject, details }), fixes: [] };
}
