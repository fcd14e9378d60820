import { groupBy, unique } from '../../collections';
import type { ObjectRef, PolicyRule } from '../../rbac/objects';
import { listsName } from '../../rbac/rules';
import { type Subject, subjectKey } from '../../rbac/subjects';
import { type Ability, type Match, matchesIn, type Writing } from './abilities';
import type { Step, StepGrant } from './step';

/** A role that a subject is bound to, or can give itself. */
export interface Holding {
  role: ObjectRef;
  rules: readonly PolicyRule[];
  /** Absent: cluster-wide. */
  namespace?: string;
  binding?: ObjectRef;
  via?: Subject;
  /** How to get it, where no binding gives it yet. */
  steps: readonly Step[];
}

/** Why an actor may do one thing. */
export interface Permit extends Match {
  holding: Holding;
  /** Whose it is, where a step borrows another's. */
  holder?: Subject;
}

export const isForEveryName = ({ rule }: Match) => !rule.resourceNames?.length;

const neededOf = ({ rule, verb, group, resource }: Permit): PolicyRule => ({
  verbs: [verb],
  apiGroups: [group],
  resources: [resource],
  resourceNames: rule.resourceNames,
});

/** One grant for each rule of each binding and holder, with every part of the rule that is used. */
function grantsOfPermits(permits: readonly Permit[]): StepGrant[] {
  const sameGrant = ({ holding: { binding }, holder, rule }: Permit) => JSON.stringify([binding, holder, rule]);
  return [...(permits.length > 1 ? groupBy(permits, sameGrant).values() : [permits])].flatMap((alike) => {
    const [first] = alike;
    if (!first?.holding.binding) return [];
    const { binding, role, via } = first.holding;
    return { binding, role, rule: first.rule, via, needed: alike.map(neededOf), holder: first.holder };
  });
}

/** Every part, or nothing. */
export function together(...parts: (Permit | Permit[] | undefined)[]): Permit[] | undefined {
  return parts.includes(undefined) ? undefined : (parts.flat() as Permit[]);
}

/** One subject with all that it holds cluster-wide and, if it has a `namespace`, in that one. */
export class Actor {
  readonly key: string;

  constructor(
    readonly subject: Subject,
    readonly namespace: string | undefined,
    /** Those that take the fewest steps come first. */
    readonly holdings: readonly Holding[],
  ) {
    this.key = subjectKey(subject);
  }

  with(holdings: readonly Holding[]): Actor {
    const all = [...this.holdings, ...holdings].sort((a, b) => a.steps.length - b.steps.length);
    return new Actor(this.subject, this.namespace, all);
  }

  get clusterWide(): Actor {
    const holdings = this.holdings.filter(({ namespace }) => !namespace);
    return new Actor(this.subject, undefined, holdings);
  }

  /** For any name at all. */
  permits(ability: Ability): Permit[] {
    const permits: Permit[] = [];
    for (const holding of this.holdings) {
      if (ability.clusterScoped && holding.namespace) continue;
      for (const match of matchesIn(holding.rules, ability)) permits.push({ ...match, holding });
    }
    return permits;
  }

  /** Without a name, this asks about a nameless request, such as a POST. */
  may(ability: Ability, name?: string): Permit | undefined {
    return this.permits(ability).find(({ rule }) => listsName(rule, name));
  }

  /** On some object, which is better every object. */
  maySome(ability: Ability): Permit | undefined {
    const permits = this.permits(ability);
    return permits.find(isForEveryName) ?? permits.find(({ rule }) => rule.resourceNames?.some(Boolean));
  }

  /** The names that its rules list for an ability. */
  namesFor(ability: Ability): string[] {
    return unique(this.permits(ability).flatMap(({ rule }) => rule.resourceNames ?? [])).filter(Boolean);
  }

  /** A POST has no name, so a rule with names creates only by way of a PUT or a server-side apply. */
  mayCreate({ create, edit }: Writing, name?: string): Permit[] | undefined {
    const post = this.may(create);
    if (post) return [post];
    return (name ? [name] : this.namesFor(create))
      .map((each) => together(this.may(create, each), this.may(edit, each)))
      .find(Boolean);
  }

  /** The steps that obtain these permits, then the step that uses them. */
  take(permits: readonly Permit[], step: Omit<Step, 'subject' | 'grants'>): Step[] {
    return [
      ...unique(permits.flatMap(({ holding }) => holding.steps)),
      { ...step, subject: this.subject, grants: grantsOfPermits(permits) },
    ];
  }
}
