import type { ApiResource } from './discovery';

type Row = [kind: string, scope: 'namespaced' | 'cluster', shortNames?: string, subresources?: string];

/** What kube-apiserver 1.34 serves by default, then OpenShift's most used resources. */
const GROUPS: Record<string, Record<string, Row>> = {
  '': {
    bindings: ['Binding', 'namespaced'],
    componentstatuses: ['ComponentStatus', 'cluster', 'cs'],
    configmaps: ['ConfigMap', 'namespaced', 'cm'],
    endpoints: ['Endpoints', 'namespaced', 'ep'],
    events: ['Event', 'namespaced', 'ev'],
    limitranges: ['LimitRange', 'namespaced', 'limits'],
    namespaces: ['Namespace', 'cluster', 'ns', 'finalize status'],
    nodes: ['Node', 'cluster', 'no', 'proxy status'],
    persistentvolumeclaims: ['PersistentVolumeClaim', 'namespaced', 'pvc', 'status'],
    persistentvolumes: ['PersistentVolume', 'cluster', 'pv', 'status'],
    pods: [
      'Pod',
      'namespaced',
      'po',
      'attach binding ephemeralcontainers eviction exec log portforward proxy resize status',
    ],
    podtemplates: ['PodTemplate', 'namespaced'],
    replicationcontrollers: ['ReplicationController', 'namespaced', 'rc', 'scale status'],
    resourcequotas: ['ResourceQuota', 'namespaced', 'quota', 'status'],
    secrets: ['Secret', 'namespaced'],
    serviceaccounts: ['ServiceAccount', 'namespaced', 'sa', 'token'],
    services: ['Service', 'namespaced', 'svc', 'proxy status'],
  },
  'apiregistration.k8s.io': {
    apiservices: ['APIService', 'cluster', '', 'status'],
  },
  apps: {
    controllerrevisions: ['ControllerRevision', 'namespaced'],
    daemonsets: ['DaemonSet', 'namespaced', 'ds', 'status'],
    deployments: ['Deployment', 'namespaced', 'deploy', 'scale status'],
    replicasets: ['ReplicaSet', 'namespaced', 'rs', 'scale status'],
    statefulsets: ['StatefulSet', 'namespaced', 'sts', 'scale status'],
  },
  'events.k8s.io': {
    events: ['Event', 'namespaced', 'ev'],
  },
  'authentication.k8s.io': {
    selfsubjectreviews: ['SelfSubjectReview', 'cluster'],
    tokenreviews: ['TokenReview', 'cluster'],
  },
  'authorization.k8s.io': {
    localsubjectaccessreviews: ['LocalSubjectAccessReview', 'namespaced'],
    selfsubjectaccessreviews: ['SelfSubjectAccessReview', 'cluster'],
    selfsubjectrulesreviews: ['SelfSubjectRulesReview', 'cluster'],
    subjectaccessreviews: ['SubjectAccessReview', 'cluster'],
  },
  autoscaling: {
    horizontalpodautoscalers: ['HorizontalPodAutoscaler', 'namespaced', 'hpa', 'status'],
  },
  batch: {
    cronjobs: ['CronJob', 'namespaced', 'cj', 'status'],
    jobs: ['Job', 'namespaced', '', 'status'],
  },
  'certificates.k8s.io': {
    certificatesigningrequests: ['CertificateSigningRequest', 'cluster', 'csr', 'approval status'],
  },
  'networking.k8s.io': {
    ingressclasses: ['IngressClass', 'cluster'],
    ingresses: ['Ingress', 'namespaced', 'ing', 'status'],
    ipaddresses: ['IPAddress', 'cluster', 'ip'],
    networkpolicies: ['NetworkPolicy', 'namespaced', 'netpol'],
    servicecidrs: ['ServiceCIDR', 'cluster', '', 'status'],
  },
  policy: {
    poddisruptionbudgets: ['PodDisruptionBudget', 'namespaced', 'pdb', 'status'],
  },
  'rbac.authorization.k8s.io': {
    clusterrolebindings: ['ClusterRoleBinding', 'cluster'],
    clusterroles: ['ClusterRole', 'cluster'],
    rolebindings: ['RoleBinding', 'namespaced'],
    roles: ['Role', 'namespaced'],
  },
  'storage.k8s.io': {
    csidrivers: ['CSIDriver', 'cluster'],
    csinodes: ['CSINode', 'cluster'],
    csistoragecapacities: ['CSIStorageCapacity', 'namespaced'],
    storageclasses: ['StorageClass', 'cluster', 'sc'],
    volumeattachments: ['VolumeAttachment', 'cluster', '', 'status'],
    volumeattributesclasses: ['VolumeAttributesClass', 'cluster', 'vac'],
  },
  'admissionregistration.k8s.io': {
    mutatingwebhookconfigurations: ['MutatingWebhookConfiguration', 'cluster'],
    validatingadmissionpolicies: ['ValidatingAdmissionPolicy', 'cluster', '', 'status'],
    validatingadmissionpolicybindings: ['ValidatingAdmissionPolicyBinding', 'cluster'],
    validatingwebhookconfigurations: ['ValidatingWebhookConfiguration', 'cluster'],
  },
  'apiextensions.k8s.io': {
    customresourcedefinitions: ['CustomResourceDefinition', 'cluster', 'crd crds', 'status'],
  },
  'scheduling.k8s.io': {
    priorityclasses: ['PriorityClass', 'cluster', 'pc'],
  },
  'coordination.k8s.io': {
    leases: ['Lease', 'namespaced'],
  },
  'node.k8s.io': {
    runtimeclasses: ['RuntimeClass', 'cluster'],
  },
  'discovery.k8s.io': {
    endpointslices: ['EndpointSlice', 'namespaced'],
  },
  'resource.k8s.io': {
    deviceclasses: ['DeviceClass', 'cluster'],
    resourceclaims: ['ResourceClaim', 'namespaced', '', 'status'],
    resourceclaimtemplates: ['ResourceClaimTemplate', 'namespaced'],
    resourceslices: ['ResourceSlice', 'cluster'],
  },
  'flowcontrol.apiserver.k8s.io': {
    flowschemas: ['FlowSchema', 'cluster', '', 'status'],
    prioritylevelconfigurations: ['PriorityLevelConfiguration', 'cluster', '', 'status'],
  },
  'apps.openshift.io': {
    deploymentconfigs: ['DeploymentConfig', 'namespaced', 'dc', 'instantiate log rollback scale status'],
  },
  'build.openshift.io': {
    builds: ['Build', 'namespaced', '', 'clone details log'],
    buildconfigs: ['BuildConfig', 'namespaced', 'bc', 'instantiate instantiatebinary webhooks'],
  },
  'image.openshift.io': {
    images: ['Image', 'cluster'],
    imagestreams: ['ImageStream', 'namespaced', 'is', 'layers secrets status'],
  },
  'project.openshift.io': {
    projects: ['Project', 'cluster'],
    projectrequests: ['ProjectRequest', 'cluster'],
  },
  'route.openshift.io': {
    routes: ['Route', 'namespaced', '', 'status'],
  },
  'security.openshift.io': {
    securitycontextconstraints: ['SecurityContextConstraints', 'cluster', 'scc'],
  },
  'user.openshift.io': {
    groups: ['Group', 'cluster'],
    identities: ['Identity', 'cluster'],
    users: ['User', 'cluster'],
  },
};

/** Stands in for discovery where a cluster is made of files, or has never been reached. */
export const BUILT_IN_RESOURCES: readonly ApiResource[] = Object.entries(GROUPS).flatMap(([group, resources]) =>
  Object.entries(resources).map(([resource, [kind, scope, shortNames, subresources]]) => ({
    group,
    resource,
    kind,
    namespaced: scope === 'namespaced',
    shortNames: shortNames?.match(/\S+/g) ?? [],
    versions: group === 'autoscaling' ? ['v1', 'v2'] : ['v1'],
    verbs: [],
    subresources: subresources?.match(/\S+/g) ?? [],
  })),
);
