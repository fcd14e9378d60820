import * as z from 'zod';
import { unique } from '../collections';
import { describeRef } from '../rbac/objects';
import * as p from './parameters';
import { defineQuestion } from './question';
import { grantShape, listShape, moment, permissionShape, subjectShape, unresolvedShape } from './shapes';

export const whoCanQuestion = defineQuestion({
  name: 'who-can',
  title: 'Who can',
  description: 'List everyone who may do something, now or at a past time, with the bindings that allow it.',
  parameters: z.object({
    cluster: p.cluster,
    verb: p.verb,
    resource: p.resource,
    name: p.resourceName,
    namespace: p.namespace,
    at: p.at,
    ...p.paging,
  }),
  positional: ['verb', 'resource', 'name'],
  examples: ['create pods/binding -n registry', 'get,list secrets -A --at now-8h', 'get /metrics'],
  answer: listShape(
    z.object({
      subject: subjectShape,
      grants: z.array(grantShape).describe('Empty only for system:masters, which needs no binding.'),
      onlyNames: z.array(z.string()).optional().describe('Held only for objects with these names.'),
      verbs: z.array(z.string()).describe('Which of the asked verbs the subject holds.'),
      members: z.array(subjectShape).optional().describe('The members of an OpenShift Group.'),
      builtIn: z.boolean().describe('A component of the platform. These come last.'),
    }),
    {
      ...moment,
      permission: permissionShape,
      builtIn: z.number().describe('How many of the total are built in.'),
      unresolved: z.array(unresolvedShape).describe('The first 100.'),
    },
  ),
  table: ({ items }) => ({
    columns: ['Kind', 'Namespace', 'Name', 'Verbs', 'Only names', 'Through'],
    rows: items.map(({ subject, verbs, onlyNames, grants }) => [
      subject.kind,
      subject.namespace,
      subject.name,
      verbs.join(','),
      onlyNames?.join(','),
      unique(
        grants.map(({ via, binding, role }) => [via ?? [], binding, role].flat().map(describeRef).join(' → ')),
      ).join('; ') || 'the API server itself',
    ]),
  }),
});
