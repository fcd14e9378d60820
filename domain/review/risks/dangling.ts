import { type Binding, describeRef, objectRef, refOf, roleRefOf } from '../../rbac/objects';
import { type Subject, subjectsOf } from '../../rbac/subjects';
import { accountsNamespaceOf } from '../accounts';
import { classOf } from '../escalation/takeovers';
import { lacks } from '../world';
import { gives, isAbsent } from './conditions';
import type { Finding } from './finding';
import type { Survey } from './survey';

function missingPartOf(survey: Survey, subject: Subject) {
  const home = accountsNamespaceOf(subject);
  if (!home) return undefined;
  const namespace = objectRef('Namespace', home);
  if (lacks(survey, namespace)) return { type: 'missing-namespace', missing: namespace } as const;
  if (classOf(survey, subject) !== 'missing-account') return undefined;
  return { type: 'missing-service-account', missing: objectRef('ServiceAccount', subject.name, home) } as const;
}

/** A binding outlives what it names, and applies to whatever next takes the name. */
export function* danglingReferences(survey: Survey, binding: Binding): Generator<Finding> {
  const { defaults } = survey;
  const [object, role, subjects] = [refOf(binding), roleRefOf(binding), subjectsOf(binding)];
  if (lacks(survey, role)) {
    yield {
      type: 'missing-role',
      severity: 'medium',
      object,
      role,
      builtIn: defaults.ships(binding) && subjects.every((subject) => defaults.isDefaultSubject(binding, subject)),
      explain: () => ({
        summary: `${describeRef(object)} refers to ${describeRef(role)}, which does not exist.`,
        reason: 'It grants nothing now, and will grant whatever a role of that name is later given.',
        remedy: 'Create the role if its subjects need it. Otherwise delete the binding.',
        conditions: [gives(object, role), isAbsent(role)],
      }),
    };
  }
  for (const subject of subjects) {
    const part = missingPartOf(survey, subject);
    if (!part) continue;
    const { type, missing } = part;
    const lost = type === 'missing-namespace' ? 'whose namespace' : 'which';
    yield {
      type,
      severity: 'medium',
      object,
      subject,
      role,
      builtIn: defaults.isDefaultSubject(binding, subject),
      explain: () => ({
        summary: `${describeRef(object)} names ${describeRef(subject)}, ${lost} does not exist.`,
        reason: `Whoever creates ${describeRef(missing)} gets ${describeRef(role)} with it.`,
        remedy: 'Take the subject out of the binding, or correct its name.',
        conditions: [gives(object, role, subject), isAbsent(missing)],
      }),
    };
  }
}
