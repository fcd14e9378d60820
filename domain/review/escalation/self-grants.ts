import { EVERYTHING } from '../../rbac/grants';
import { describeRef, type ObjectRef, objectRef, type Role, refKey, refOf } from '../../rbac/objects';
import { lacks, type World } from '../world';
import { CAN, matchesIn } from './abilities';
import { type Actor, type Holding, isForEveryName, type Permit, together } from './actor';

type RoleKind = Role['kind'];

const place = (namespace?: string) => (namespace ? `in ${namespace}` : 'cluster-wide');

const holdsEverything = (actor: Actor) => actor.permits(CAN.everything).some(isForEveryName);

/** Writing rules that one does not hold takes `escalate`, checked under the same name as the write. */
function mayWriteAnyRules(actor: Actor, kind: RoleKind, name: string, isNew: boolean): Permit[] | undefined {
  const { create, edit } = CAN[kind];
  const named = together(actor.may(edit, name), actor.may(CAN.escalate[kind], name));
  if (!isNew) return named;
  return together(actor.may(create), actor.may(CAN.escalate[kind])) ?? together(named, actor.may(create, name));
}

function bindableRoles({ snapshot }: World, actor: Actor, kind: RoleKind, createsBindings: boolean): ObjectRef[] {
  const home = kind === 'Role' ? actor.namespace : undefined;
  if (!actor.permits(CAN.bind[kind]).some(isForEveryName)) {
    return actor.namesFor(CAN.bind[kind]).map((name) => objectRef(kind, name, home));
  }
  const roles = snapshot.scope(home).all(kind);
  if (!createsBindings) return roles.map(refOf);
  const isSupreme = (role?: Role) => role?.rules && matchesIn(role.rules, CAN.everything).some(isForEveryName);
  const supreme = [snapshot.scope(home).get(kind, 'cluster-admin'), ...roles].find(isSupreme);
  return (supreme ? [supreme] : roles).map(refOf);
}

/** In the actor's namespace, or cluster-wide if it has none. */
function* byBinding(world: World, actor: Actor): Generator<Holding> {
  const { namespace } = actor;
  const bindings = CAN[namespace ? 'RoleBinding' : 'ClusterRoleBinding'];
  const creation = actor.mayCreate(bindings);
  if (!creation && !actor.maySome(bindings.edit)) return;

  for (const kind of namespace ? (['ClusterRole', 'Role'] as const) : (['ClusterRole'] as const)) {
    for (const role of bindableRoles(world, actor, kind, creation !== undefined)) {
      const existing = creation
        ? undefined
        : world.snapshot
            .scope(namespace)
            .bindingsTo(role)
            .find(({ metadata }) => actor.may(bindings.edit, metadata.name));
      const write = creation ?? (existing && actor.may(bindings.edit, existing.metadata.name));
      const permits = together(write, actor.may(CAN.bind[kind], role.name));
      if (!permits) continue;
      const action = existing
        ? `adds itself to ${describeRef(refOf(existing))}, which gives ${describeRef(role)}`
        : `binds ${describeRef(role)} to itself ${place(namespace)}`;
      const rules = world.snapshot.get({ ...role, kind })?.rules ?? [];
      yield { role, rules, namespace, steps: actor.take(permits, { type: 'bind', action }) };
    }
  }

  const { create } = CAN.Role;
  const fresh = namespace && together(creation, actor.may(create), actor.may(CAN.escalate.Role));
  const permits = fresh && together(fresh, actor.permits(CAN.bind.Role).find(isForEveryName));
  if (permits) {
    const action = `creates a Role with any rules in ${namespace}, and binds it to itself`;
    const steps = actor.take(permits, { type: 'escalate', action });
    yield { role: objectRef('Role', '', namespace), rules: EVERYTHING, namespace, steps };
  }
}

function mayWriteSomeClusterRole(world: World, actor: Actor) {
  const created = together(actor.may(CAN.ClusterRole.create), actor.may(CAN.escalate.ClusterRole));
  if (created) return { permits: created, source: 'a new ClusterRole' };
  for (const name of [...actor.namesFor(CAN.escalate.ClusterRole), ...actor.namesFor(CAN.ClusterRole.edit)]) {
    const permits = mayWriteAnyRules(actor, 'ClusterRole', name, lacks(world, objectRef('ClusterRole', name)));
    if (permits) return { permits, source: `ClusterRole ${name}` };
  }
  return undefined;
}

/** Rewrites a role that the actor already holds, itself or through a role that aggregates into it. */
function* byRewriting(world: World, actor: Actor): Generator<Holding> {
  const writable = mayWriteSomeClusterRole(world, actor);
  for (const holding of actor.holdings) {
    const { role, namespace } = holding;
    if (role.kind !== 'Role' && role.kind !== 'ClusterRole') continue;
    const isNew = lacks(world, role);
    const direct = mayWriteAnyRules(actor, role.kind, role.name, isNew);
    const isAggregate = world.snapshot.get({ ...role, kind: role.kind })?.aggregationRule?.clusterRoleSelectors?.length;
    const held = `${describeRef(role)}, which it holds ${place(namespace)}`;
    const steps = direct
      ? actor.take(direct, { type: 'escalate', action: `${isNew ? 'creates' : 'rewrites'} ${held}, with any rules` })
      : isAggregate &&
        writable &&
        actor.take(writable.permits, {
          type: 'aggregate',
          action: `gives ${writable.source} any rules, and labels it into ${held}`,
        });
    if (steps) yield { role, rules: EVERYTHING, namespace, steps: [...new Set([...holding.steps, ...steps])] };
  }
}

/** The actor with every role that it can give itself, however many rounds that takes. */
export function withSelfGrants(world: World, start: Actor): Actor {
  if (start.permits(CAN.bindOrEscalate).length === 0) return start;
  const keyOf = ({ role, namespace, rules }: Holding) => `${refKey(role)}|${namespace}|${rules === EVERYTHING}`;
  const seen = new Set(start.holdings.map(keyOf));
  for (let actor = start; ; ) {
    const places = actor.namespace ? [actor.clusterWide, actor] : [actor];
    const gained = places
      .flatMap((each) => (holdsEverything(each) ? [] : [...byBinding(world, each), ...byRewriting(world, each)]))
      .filter((holding) => !seen.has(keyOf(holding)) && seen.add(keyOf(holding)));
    if (gained.length === 0) return actor;
    actor = actor.with(gained);
  }
}
