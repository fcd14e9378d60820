# OpenShift's API server has no audit webhook. This has OpenShift Logging 6 post its audit log to Rolecall instead.
# docs/audit.md gives the account, the Secret and the audit profile that go with it.
apiVersion: observability.openshift.io/v1
kind: ClusterLogForwarder
metadata:
  name: rolecall
  namespace: openshift-logging
spec:
  serviceAccount:
    name: rolecall-audit
  inputs:
    - name: kube-api
      type: audit
      audit:
        sources: [kubeAPI]
  filters:
    # It can only take detail away from what the cluster's audit profile logs.
    - name: rbac-bodies-only
      type: kubeAPIAudit
      kubeAPIAudit:
        omitStages: [RequestReceived]
        # By default it drops 404s and 409s, which count as use.
        omitResponseCodes: []
        rules:
          - level: RequestResponse
            verbs: [create, update, patch, delete, deletecollection]
            resources:
              - group: rbac.authorization.k8s.io
          - level: Metadata
  outputs:
    - name: rolecall
      type: http
      http:
        url: https://rolecall.rolecall.svc:7447/api/v1/audit
        method: POST
        authentication:
          token:
            from: secret
            secret:
              name: rolecall-audit
              key: token
      tls:
        ca:
          configMapName: openshift-service-ca.crt
          key: service-ca.crt
  pipelines:
    - name: rolecall
      inputRefs: [kube-api]
      filterRefs: [rbac-bodies-only]
      outputRefs: [rolecall]
