import { groupBy, unique } from '../collections';
import { apiVersionOf } from '../rbac/kinds';
import { type Fields, fieldsOf, listOf, textOf } from './documents';
import { DEFAULT_NAMESPACE } from './normalize';

/** Narrowest first. */
export const INSTALL_MODES = ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'] as const;
export type InstallMode = (typeof INSTALL_MODES)[number];

/** A ClusterServiceVersion. It holds no RBAC objects: OLM makes them, differently for each install mode. */
export interface Operator {
  name: string;
  /** As written, which is often `placeholder`. */
  namespace: string;
  supportedModes: InstallMode[];
  original: Fields;
  file: string;
  line: number;
}

export interface Installation {
  mode: InstallMode;
  /** Where the operator runs. */
  namespace?: string;
  /** What it watches in SingleNamespace and MultiNamespace mode. */
  targetNamespaces?: readonly string[];
}

export const isOperator = ({ apiVersion, kind }: Fields) =>
  kind === 'ClusterServiceVersion' && String(apiVersion).startsWith('operators.coreos.com/');

export function operatorOf(original: Fields, file: string, line: number): Operator {
  const { name, namespace } = fieldsOf(original.metadata);
  const declared = listOf(fieldsOf(original.spec).installModes).map(fieldsOf);
  return {
    name: textOf(name) ?? 'operator',
    namespace: textOf(namespace) ?? DEFAULT_NAMESPACE,
    supportedModes: INSTALL_MODES.filter((mode) => declared.some(({ type, supported }) => type === mode && supported)),
    original,
    file,
    line,
  };
}

const READ_NAMESPACES = { apiGroups: [''], resources: ['namespaces'], verbs: ['get', 'list', 'watch'] };

/** The objects that OLM would make. Its own names end in a hash; these are `CSV-ACCOUNT`. */
export function objectsOfOperator(operator: Operator, installation: Installation): Fields[] {
  const { mode, namespace: home = operator.namespace, targetNamespaces = [] } = installation;
  const strategy = fieldsOf(fieldsOf(fieldsOf(operator.original.spec).install).spec);
  const byAccount = (entries: unknown) =>
    Array.from(
      groupBy(listOf(entries).map(fieldsOf), ({ serviceAccountName }) => serviceAccountName),
      ([account, alike]) => ({ account, rules: alike.flatMap(({ rules }) => rules ?? []) }),
    );
  const [local, clusterWide] = [byAccount(strategy.permissions), byAccount(strategy.clusterPermissions)];

  const grant = (account: unknown, rules: unknown[], namespace?: string, suffix = '') => {
    const kind = namespace ? 'Role' : 'ClusterRole';
    const name = `${operator.name}-${account}${suffix}`;
    const common = {
      apiVersion: apiVersionOf(kind),
      metadata: { name, namespace, labels: { 'olm.owner': operator.name } },
    };
    const subjects = [{ kind: 'ServiceAccount', name: account, namespace: home }];
    return [
      { ...common, kind, rules },
      { ...common, kind: `${kind}Binding`, roleRef: { kind, name }, subjects },
    ];
  };
  const namespaces = unique([
    home,
    ...(mode === 'SingleNamespace' || mode === 'MultiNamespace' ? targetNamespaces : []),
  ]);
  return [
    ...unique([...local, ...clusterWide].map(({ account }) => account)).map((name) => ({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { name, namespace: home },
    })),
    ...local.flatMap(({ account, rules }) => namespaces.flatMap((namespace) => grant(account, rules, namespace))),
    ...clusterWide.flatMap(({ account, rules }) => grant(account, rules)),
    ...(mode === 'AllNamespaces' ? local : []).flatMap(({ account, rules }) =>
      grant(account, [...rules, READ_NAMESPACES], undefined, '-all-namespaces'),
    ),
  ];
}
