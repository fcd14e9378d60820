import { anyOf } from '../../wording';
import { CAN } from './abilities';
import type { Actor, Permit } from './actor';
import type { StepType } from './step';

/** What the actor wants of a pod, in words that fit "a pod that …". */
interface Purpose {
  /** "runs as ServiceAccount prod/web" */
  pod: string;
  /** "in prod" */
  where: string;
}

/** A way to run one's own code in a pod. */
export interface PodControl {
  type: StepType;
  permits: Permit[];
  /** Whether the actor writes the pod's spec, and so chooses its account and volumes. */
  choosesSpec: boolean;
  describe(purpose: Purpose): { action: string; assumes: string };
}

const ADMITTED = 'admission lets the pod in, and a node runs it';

const NOUNS: Record<string, string> = {
  pods: 'pod',
  deployments: 'Deployment',
  statefulsets: 'StatefulSet',
  daemonsets: 'DaemonSet',
  replicasets: 'ReplicaSet',
  replicationcontrollers: 'ReplicationController',
  jobs: 'Job',
  cronjobs: 'CronJob',
  deploymentconfigs: 'DeploymentConfig',
};

/** "a pod", or "pod a or b" where the rule lists names. */
export const someOf = (noun: string, { rule }: Permit) =>
  rule.resourceNames?.length ? `${noun} ${anyOf(rule.resourceNames)}` : `a ${noun}`;

const nounOf = ({ resource }: Permit) => NOUNS[resource] ?? resource;

function byWritingSpec(actor: Actor, openShift: boolean): PodControl | undefined {
  const create = actor.may(CAN.createWorkload) ?? (openShift && actor.may(CAN.deploymentConfigs.create));
  if (create) {
    const describe = ({ pod, where }: Purpose) => ({
      action: `creates a ${nounOf(create)} ${where} that ${pod}`,
      assumes: ADMITTED,
    });
    return { type: 'workload', permits: [create], choosesSpec: true, describe };
  }
  const edit = actor.maySome(CAN.editWorkload) ?? (openShift && actor.maySome(CAN.deploymentConfigs.edit));
  if (!edit) return undefined;
  const describe = ({ pod, where }: Purpose) => ({
    action: `edits ${someOf(nounOf(edit), edit)} ${where} so that it ${pod}`,
    assumes: `the ${nounOf(edit)} exists, ${ADMITTED}`,
  });
  return { type: 'workload', permits: [edit], choosesSpec: true, describe };
}

const INTO_A_RUNNING_POD = [
  { type: 'exec', ability: CAN.exec, does: 'runs a command in' },
  { type: 'ephemeral-container', ability: CAN.addEphemeralContainer, does: 'adds an ephemeral container to' },
  { type: 'workload', ability: CAN.editPod, does: 'replaces the image of' },
] as const;

function alsoAssumed({ verb, resource }: Permit): string {
  if (resource === 'pods/attach') return '; its main process takes commands on standard input';
  return verb === 'get' ? '; the API server lets "get" open a WebSocket, as it does before Kubernetes 1.35' : '';
}

function byEntering(actor: Actor): PodControl | undefined {
  for (const { type, ability, does } of INTO_A_RUNNING_POD) {
    const permit = actor.maySome(ability);
    if (!permit) continue;
    const describe = ({ pod, where }: Purpose) => ({
      action: `${does} ${someOf('pod', permit)} ${where} that ${pod}`,
      assumes: `such a pod is running${alsoAssumed(permit)}`,
    });
    return { type, permits: [permit], choosesSpec: false, describe };
  }
  return undefined;
}

function fromOutside(actor: Actor): PodControl | undefined {
  const proxy = actor.maySome(CAN.proxyToNode);
  if (proxy) {
    const describe = ({ pod, where }: Purpose) => ({
      action: `uses the kubelet of ${someOf('node', proxy)} to run a command in a pod ${where} that ${pod}`,
      assumes: 'such a pod is running on that node, and the kubelet can be reached',
    });
    return { type: 'node-proxy', permits: [proxy], choosesSpec: false, describe };
  }
  const webhook = actor.may(CAN.mutatingWebhooks.create) ?? actor.maySome(CAN.mutatingWebhooks.edit);
  if (!webhook) return undefined;
  const describe = ({ pod, where }: Purpose) => ({
    action: `sets up a mutating webhook that rewrites a new pod ${where} so that it ${pod}`,
    assumes: 'someone creates a pod there, and the API server can reach the webhook',
  });
  return { type: 'webhook', permits: [webhook], choosesSpec: true, describe };
}

/** The actor's ways into a pod, those that assume least first. */
export const podControls = (actor: Actor, openShift: boolean): PodControl[] =>
  [byWritingSpec(actor, openShift), byEntering(actor), fromOutside(actor)].filter((control) => control !== undefined);
