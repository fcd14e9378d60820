import type { PageComponentProps } from '@openshift-console/dynamic-plugin-sdk';
import { RolecallView } from './rolecall-view';

export const OverviewPage = () => <RolecallView page="overview" />;

// The console renders a tab before its object has loaded.

export function HistoryTab({ obj }: PageComponentProps) {
  const { name, namespace } = obj?.metadata ?? {};
  return name ? <RolecallView page="object" query={{ kind: obj?.kind, name, namespace }} /> : null;
}

export function NamespaceAccessTab({ obj }: PageComponentProps) {
  const namespace = obj?.metadata?.name;
  return namespace ? <RolecallView page="who-can" query={{ verb: 'get', resource: 'pods', namespace }} /> : null;
}

export function ServiceAccountAccessTab({ obj }: PageComponentProps) {
  const { name, namespace } = obj?.metadata ?? {};
  return name ? <RolecallView page="subject" query={{ subject: `ServiceAccount/${namespace}/${name}` }} /> : null;
}
