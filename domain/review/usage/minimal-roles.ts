import { groupBy, unique } from '../../collections';
import { nameFrom, roleAndBinding } from '../../rbac/authoring';
import { type Atom, ruleCovers, rulesOfAtoms } from '../../rbac/coverage';
import { type AccessRequest, isPathRequest, namespaceOf, resourcePath } from '../../rbac/rules';
import type { Subject } from '../../rbac/subjects';
import { nameOf } from './uses';

/** More names than this are not a fixed set, and a rule that listed them would refuse the next one. */
const MAX_NAMES = 5;

function atomsOf(requests: readonly AccessRequest[], anyName: boolean): Atom[] {
  const targetOf = (request: AccessRequest) => (isPathRequest(request) ? '' : `${request.group}/${request.resource}`);
  const listed = new Set(
    requests.filter((each) => ['list', 'watch'].includes(each.verb) && !nameOf(each)).map(targetOf),
  );
  const keyOf = (request: AccessRequest) => JSON.stringify({ ...request, name: undefined, namespace: undefined });

  return [...groupBy(requests, keyOf).values()].flatMap((alike): Atom[] => {
    const request = alike[0] as AccessRequest;
    if (isPathRequest(request)) return [{ verb: request.verb, url: request.path }];
    const atom = { verb: request.verb, group: request.group, resource: resourcePath(request) };
    const names = unique(alike.map(nameOf));
    const isOpen =
      (request.verb === 'create' && !request.subresource) ||
      // A list already returns every object, and a pod found in one has another name tomorrow.
      (listed.has(targetOf(request)) &&
        (request.resource === 'pods' || (request.verb === 'get' && !request.subresource))) ||
      // Widening these would let the subject be anyone.
      (request.verb !== 'impersonate' && (anyName || names.length > MAX_NAMES));
    return isOpen || names.includes(undefined) ? [atom] : names.map((name) => ({ ...atom, name }));
  });
}

/** Roles and bindings that allow these requests, and as little else as RBAC can express. */
export function minimalRoles(subject: Subject, requests: readonly AccessRequest[], anyName = false) {
  const byNamespace = groupBy(requests, (request) => namespaceOf(request) ?? '');
  const clusterRules = rulesOfAtoms(atomsOf(byNamespace.get('') ?? [], anyName));
  const name = `${nameFrom(subject.namespace, subject.name)}-minimal`;
  return [...byNamespace.keys()].sort().flatMap((namespace) => {
    const atoms = atomsOf(byNamespace.get(namespace) ?? [], anyName);
    const rules = namespace
      ? rulesOfAtoms(atoms.filter((atom) => !clusterRules.some((rule) => ruleCovers(rule, atom))))
      : clusterRules;
    return rules.length > 0 ? roleAndBinding(name, subject, rules, namespace || undefined) : [];
  });
}
