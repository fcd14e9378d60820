import { nestedSourcesOf } from '../../rbac/aggregation';
import { newRole } from '../../rbac/authoring';
import { uncoveredAtoms, uncoveredRules } from '../../rbac/coverage';
import type { Grant } from '../../rbac/grants';
import {
  type Binding,
  isBinding,
  isRole,
  type KubeObject,
  type PolicyRule,
  type Role,
  refKey,
  refOf,
  roleRefOf,
} from '../../rbac/objects';
import { type AccessRequest, ruleAllows } from '../../rbac/rules';
import { implicitGroups, type Subject, subjectKey } from '../../rbac/subjects';
import { isOpenShift, type World } from '../world';
import recorded from './kubernetes-defaults.json';
import { isMarkedByOpenShift, isWrittenByOpenShift, openShiftGives } from './openshift-defaults';

/** What fresh API servers created, by refKey. scripts/record-defaults.ts writes it. */
export interface Catalog {
  releases: string[];
  roles: Record<string, PolicyRule[]>;
  bindings: Record<string, { role: string; subjects: string[] }>;
}

const catalog: Catalog = recorded;

const SHIPPED_NAMES = new Set(Object.keys({ ...catalog.roles, ...catalog.bindings }).map((key) => key.split('/')[2]));

/** Nearly every object fails the first test, which costs far less than building its key. */
const isKubernetesName = (object: KubeObject) =>
  SHIPPED_NAMES.has(object.metadata.name) &&
  refKey(refOf(object)) in (isRole(object) ? catalog.roles : catalog.bindings);

const AGGREGATE_TO = 'rbac.authorization.k8s.io/aggregate-to-';
const FEEDS = new Map([
  ['view', 'edit'],
  ['edit', 'admin'],
]);

/** The default ClusterRoles, to stand in for a cluster that is not known. */
export const defaultClusterRoles = (): Role[] =>
  Object.entries(catalog.roles).flatMap(([key, rules]) => {
    const [kind, , name = ''] = key.split('/');
    if (kind !== 'ClusterRole') return [];
    const feeds = FEEDS.get(name) ?? /^system:aggregate-to-(.+)/.exec(name)?.[1];
    const isAggregate = ['admin', 'edit', 'view'].includes(name);
    return {
      ...newRole(name, rules),
      metadata: { name, labels: feeds ? { [AGGREGATE_TO + feeds]: 'true' } : undefined },
      aggregationRule: isAggregate
        ? { clusterRoleSelectors: [{ matchLabels: { [AGGREGATE_TO + name]: 'true' } }] }
        : undefined,
    };
  });

/** Whether a fresh cluster allows a subject this request through the groups that its name implies. */
export function allowedToAllLike(subject: Subject): (request: AccessRequest) => boolean {
  const groups = implicitGroups(subject).map((name) => subjectKey({ kind: 'Group', name }));
  const rules = Object.values(catalog.bindings)
    .filter(({ subjects }) => subjects.some((key) => groups.includes(key)))
    .flatMap(({ role }) => catalog.roles[role] ?? []);
  return (request) => rules.some((rule) => ruleAllows(rule, request));
}

/** On Kubernetes this depends on the role alone, so it is worked out once for all snapshots. */
const addedToCatalog = new WeakMap<Role, PolicyRule[]>();

/** Tells what the platform shipped from what was made or changed since. A name or a label proves nothing. */
export class Defaults {
  readonly #isOpenShift: boolean;
  readonly #shippedRules = new Map<Role, readonly PolicyRule[] | undefined>();
  readonly #addedRules: WeakMap<Role, PolicyRule[]>;

  constructor(private readonly world: World) {
    this.#isOpenShift = isOpenShift(world);
    this.#addedRules = this.#isOpenShift ? new WeakMap() : addedToCatalog;
  }

  /** Taken as OpenShift's on the word of its own metadata, since there is no content to compare it with. */
  isTakenOnTrust = (object: KubeObject) =>
    this.#isOpenShift && !isKubernetesName(object) && isMarkedByOpenShift(object);

  /** Whether the platform ships an object of this name, whatever became of its content. */
  ships = (object: KubeObject) => isKubernetesName(object) || this.isTakenOnTrust(object);

  #rulesShippedIn(role: Role): readonly PolicyRule[] | undefined {
    if (!this.#shippedRules.has(role)) {
      const known = catalog.roles[refKey(refOf(role))];
      const isTrusted = this.isTakenOnTrust(role) || (known && this.#isOpenShift && isWrittenByOpenShift(role));
      const rules = role.aggregationRule ? this.#aggregated(role, known) : isTrusted ? (role.rules ?? []) : known;
      this.#shippedRules.set(role, this.ships(role) ? rules : undefined);
    }
    return this.#shippedRules.get(role);
  }

  #aggregated(role: Role, known: readonly PolicyRule[] = []): PolicyRule[] {
    const sources = this.#isOpenShift ? nestedSourcesOf(role, this.world.snapshot.all('ClusterRole')) : [];
    return [
      ...known,
      ...sources.flatMap((source) => (source.aggregationRule ? [] : (this.#rulesShippedIn(source) ?? []))),
    ];
  }

  /** What a default role allows beyond what it was shipped with. */
  addedRules(role: Role): PolicyRule[] {
    const shipped = this.#rulesShippedIn(role);
    if (!shipped) return [];
    const added = this.#addedRules.get(role) ?? uncoveredRules(shipped, role.rules ?? []);
    this.#addedRules.set(role, added);
    return added;
  }

  isDefaultRule(role: Role, rule: PolicyRule): boolean {
    const shipped = this.#rulesShippedIn(role);
    return (
      shipped !== undefined && (this.addedRules(role).length === 0 || uncoveredAtoms(shipped, [rule]).length === 0)
    );
  }

  /** Whether the platform itself gives this binding's role to this subject. */
  isDefaultSubject(binding: Binding, subject: Subject): boolean {
    const known = catalog.bindings[refKey(refOf(binding))];
    if (known && known.role !== refKey(roleRefOf(binding))) return false;
    if (known?.subjects.includes(subjectKey(subject))) return true;
    return this.#isOpenShift && isMarkedByOpenShift(binding) && openShiftGives(binding, subject);
  }

  isDefaultGrant({ binding, rule, via }: Grant, subject: Subject): boolean {
    const object = this.world.snapshot.get(binding);
    if (!object || !isBinding(object)) return this.#isOpenShift && openShiftGives(undefined, via ?? subject);
    const role = this.world.snapshot.roleOf(object);
    return this.isDefaultSubject(object, via ?? subject) && (!role || this.isDefaultRule(role, rule));
  }
}

/**
 * A dump may leave the default roles out, and a viewer may not read them. A binding to cluster-admin must not pass for
 * harmless on that account, so those that bindings refer to are taken as shipped.
 */
export function assumedRoles({ snapshot, hasAll }: World): Role[] {
  if (hasAll('ClusterRole')) return [];
  return defaultClusterRoles()
    .map(({ metadata, rules }) => newRole(metadata.name, rules ?? []))
    .filter((role) => !snapshot.get(refOf(role)) && snapshot.bindingsTo(refOf(role)).length > 0);
}
