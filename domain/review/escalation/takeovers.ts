import { describeRef, objectRef } from '../../rbac/objects';
import { MASTERS, type Subject } from '../../rbac/subjects';
import { isOpenShift, lacks, type World } from '../world';
import { type Ability, CAN } from './abilities';
import { type Actor, isForEveryName, type Permit, together } from './actor';
import type { Cast } from './cast';
import { podControls, someOf } from './pod-control';
import type { Step, StepType } from './step';

/** Targets of one class can all be taken over in the same ways, names aside. */
export type TargetClass =
  'account' | 'missing-account' | 'missing-namespace' | 'user' | 'stored-group' | 'group' | 'system-group' | 'masters';

export function classOf(world: World, { kind, name, namespace = '' }: Subject): TargetClass {
  if (kind === 'User') return 'user';
  if (kind === 'ServiceAccount') {
    if (lacks(world, objectRef('Namespace', namespace))) return 'missing-namespace';
    return name !== 'default' && lacks(world, objectRef(kind, name, namespace)) ? 'missing-account' : 'account';
  }
  if (name === MASTERS) return 'masters';
  if (world.snapshot.scope().get('Group', name)) return 'stored-group';
  // OpenShift refuses to store a Group with a colon in its name.
  return name.includes(':') ? 'system-group' : 'group';
}

/** A way for an actor to act as the target with this name, or as any target of the class. */
export interface Takeover {
  actor: Actor;
  name?: string;
  steps(target: Subject): Step[];
}

type Words = (target: string, subject: Subject) => { action: string; assumes?: string };

const takeover = (actor: Actor, type: StepType, permits: Permit[], words: Words, name?: string): Takeover => ({
  actor,
  name,
  steps: (becomes) => actor.take(permits, { type, becomes, ...words(describeRef(becomes), becomes) }),
});

/** For an ability whose resourceNames are the names of targets. */
const byName = (actor: Actor, type: StepType, ability: Ability, words: Words, also: Permit[] = []) =>
  actor
    .permits(ability)
    .flatMap((permit) =>
      (isForEveryName(permit) ? [undefined] : (permit.rule.resourceNames ?? [])).map((name) =>
        takeover(actor, type, [permit, ...also], words, name),
      ),
    );

const impersonation: Words = (target) => ({ action: `impersonates ${target}` });

const CLIENT_SIGNERS = ['kubernetes.io/kube-apiserver-client', 'kubernetes.io/*'];
const KUBELET_SIGNER = 'kubernetes.io/kube-apiserver-client-kubelet';

function byCertificate(actor: Actor, targets: TargetClass): Takeover[] {
  if (actor.permits(CAN.approveForSigner).length === 0) return [];
  const request = together(
    actor.may(CAN.requestCertificate),
    actor.maySome(CAN.approveCertificate),
    actor.maySome(CAN.readCertificate),
  );
  const words: Words = (target) => ({
    action: `requests a client certificate for ${target}, and approves it`,
    assumes: 'the cluster signs client certificates, and accepts them',
  });
  const client = together(request, CLIENT_SIGNERS.map((name) => actor.may(CAN.approveForSigner, name)).find(Boolean));
  if (client) return [takeover(actor, 'certificate', client, words)];
  const kubelet = targets === 'system-group' && together(request, actor.may(CAN.approveForSigner, KUBELET_SIGNER));
  return kubelet ? [takeover(actor, 'certificate', kubelet, words, 'system:nodes')] : [];
}

/** The name that Kubernetes and OpenShift give to an account's long-lived token. */
const TOKEN_SECRET = /^(.+)-(token|dockercfg)(-[a-z0-9]{5})?$/;

function byReadingToken(actor: Actor): Takeover[] {
  return actor.permits(CAN.readSecret).flatMap((permit) => {
    const words =
      (secret: string): Words =>
      (target) => ({
        action: `reads the token of ${target} from ${secret}`,
        assumes: 'the account has a token Secret, as every account did before Kubernetes 1.24',
      });
    if (isForEveryName(permit)) return [takeover(actor, 'token-secret', [permit], words('a Secret'))];
    return (permit.rule.resourceNames ?? []).flatMap((secret) => {
      const account = TOKEN_SECRET.exec(secret)?.[1];
      return account ? [takeover(actor, 'token-secret', [permit], words(`Secret ${secret}`), account)] : [];
    });
  });
}

/** What it takes to make the account exist: nothing, if it does. */
function creationOf(actor: Actor, targets: TargetClass): Permit[] | undefined {
  if (targets === 'account') return [];
  const account = together(actor.may(CAN.accounts.create));
  return targets === 'missing-account' ? account : together(account, actor.may(CAN.namespaces.create));
}

function ofAccounts({ world }: Cast, actor: Actor, targets: TargetClass): Takeover[] {
  // Neither of these needs the account to exist.
  const impersonations = byName(actor, 'impersonate', CAN.impersonateAccount, impersonation);
  const certificates = byCertificate(actor, targets);
  const creation = creationOf(actor, targets);
  if (!creation) return [...impersonations, ...certificates];

  const first = { account: '', 'missing-account': 'creates the missing account, then ' }[targets as string];
  const afterCreation =
    (words: Words): Words =>
    (...target) => {
      const { action, assumes } = words(...target);
      return { action: `${first ?? 'creates the missing namespace and account, then '}${action}`, assumes };
    };
  const requested = afterCreation((target) => ({ action: `requests a token for ${target}` }));
  const minted = afterCreation((target) => ({
    action: `creates a token Secret for ${target}, and reads it`,
    assumes: 'the token controller fills the Secret in, as it does by default',
  }));
  const minting = together(actor.may(CAN.secrets.create), actor.maySome(CAN.readSecret));
  const pods = podControls(actor, isOpenShift(world))
    .filter(({ choosesSpec }) => choosesSpec || targets === 'account')
    .map(({ type, permits, describe }) => {
      const words: Words = (target, { namespace }) => describe({ pod: `runs as ${target}`, where: `in ${namespace}` });
      return takeover(actor, type, [...permits, ...creation], afterCreation(words));
    });
  return [
    ...impersonations,
    ...byName(actor, 'token', CAN.requestToken, requested, creation),
    ...(minting ? [takeover(actor, 'token-secret', [...minting, ...creation], minted)] : []),
    ...pods,
    ...certificates,
    ...(targets === 'account' ? byReadingToken(actor) : []),
  ];
}

/** The API server refuses a request that impersonates a group without a user. */
function byImpersonatingGroup(cast: Cast, actor: Actor): Takeover[] {
  if (actor.permits(CAN.impersonateGroup).length === 0) return [];
  const user = actor.maySome(CAN.impersonateUser);
  const someone = user ?? actor.maySome(CAN.impersonateAccount) ?? cast.anywhere(actor).maySome(CAN.impersonateAccount);
  if (!someone) return [];
  const words: Words = (target) => ({
    action: `impersonates ${someOf(user ? 'user' : 'service account', someone)} together with ${target}`,
  });
  return byName(actor, 'impersonate', CAN.impersonateGroup, words, [someone]);
}

function byJoiningGroup({ world }: Cast, actor: Actor, targets: TargetClass): Takeover[] {
  const assumes = actor.subject.kind === 'ServiceAccount' ? 'whoever holds its token can also log in' : undefined;
  const member = actor.subject.kind === 'ServiceAccount' ? 'a user' : 'itself';
  if (targets === 'stored-group') {
    return byName(actor, 'group', CAN.groups.edit, (target) => ({ action: `adds ${member} to ${target}`, assumes }));
  }
  const create = targets === 'group' && isOpenShift(world) && actor.may(CAN.groups.create);
  const words: Words = (target) => ({ action: `creates ${target} with ${member} as a member`, assumes });
  return create ? [takeover(actor, 'group', [create], words)] : [];
}

/** An actor's ways to act as targets of one class, those that assume least first. */
export function takeoversBy(cast: Cast, actor: Actor, targets: TargetClass): Takeover[] {
  switch (targets) {
    case 'account':
    case 'missing-account':
    case 'missing-namespace':
      return ofAccounts(cast, actor, targets);
    case 'user':
      return [...byName(actor, 'impersonate', CAN.impersonateUser, impersonation), ...byCertificate(actor, targets)];
    // Admission refuses a certificate request for system:masters.
    case 'masters':
      return byImpersonatingGroup(cast, actor);
    default:
      return [
        ...byImpersonatingGroup(cast, actor),
        ...byJoiningGroup(cast, actor, targets),
        ...byCertificate(actor, targets),
      ];
  }
}
