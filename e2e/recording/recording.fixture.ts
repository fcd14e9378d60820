import { expect } from 'vitest';
import { describeRule } from '@/domain/rbac/rules';
import { subjectKey } from '@/domain/rbac/subjects';
import { clusterRole, clusterRoleBinding, role, roleBinding, rule, until } from '../harness';

let markers = 0;

/** Waits until Rolecall has every RBAC write so far. Each kind's watch is ordered, so one marker per kind shows it. */
export async function caughtUp(plane, server) {
  const name = `marker-${markers++}`;
  await plane.admin.createAll([
    role('default', name, []),
    clusterRole(name, []),
    roleBinding('default', name, `Role/${name}`, []),
    clusterRoleBinding(name, name, []),
  ]);
  await until(async () => expect((await server.ask('objects', { name, state: 'existing' })).total).toBe(4));
}

/** The subjects of a who-can answer that are not the platform's own or its superusers. */
export const holders = ({ items }) =>
  items
    .filter(({ builtIn, subject }) => !builtIn && subject.name !== 'system:masters')
    .map(({ subject }) => subjectKey(subject));

/** A change's effect, a line per subject and binding: "alice + get on secrets in prod". */
export const effects = ({ access }) =>
  access.flatMap(({ subject, gained, lost }) => {
    const line = (sign) => (each) =>
      `${subject.name} ${sign} ${each.rules.map(describeRule).join('; ')} in ${each.namespace ?? 'all'}`;
    return [...gained.map(line('+')), ...lost.map(line('-'))];
  });

/** "created web", "deleted web (inferred)" */
export const headline = ({ type, object, inferred }) => `${type} ${object.name}${inferred ? ' (inferred)' : ''}`;

/** Lets a user read these RBAC resources, service accounts and namespaces, and nothing else. */
export const recorderAccess = (subject, resources = 'roles,rolebindings,clusterroles,clusterrolebindings') => [
  clusterRole(`recorder-${subject.name}`, [
    rule('get,list,watch', resources, 'rbac.authorization.k8s.io'),
    rule('get,list,watch', 'serviceaccounts,namespaces'),
  ]),
  clusterRoleBinding(`recorder-${subject.name}`, `recorder-${subject.name}`, [subject]),
];

export const clusterOf = async (server, cluster) => (await server.ask('clusters', { cluster })).items[0];
