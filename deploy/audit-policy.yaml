# The audit policy that gets the most from Rolecall. Give it to kube-apiserver as --audit-policy-file.
# The first rule that matches a request decides its level.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  # With bodies, each change is joined to its author exactly, and history can be rebuilt from the log alone.
  # Subresources do not match, so the tokens of serviceaccounts/token stay out of the log.
  - level: RequestResponse
    verbs: [create, update, patch, delete, deletecollection]
    resources:
      - group: rbac.authorization.k8s.io
      - group: ""
        resources: [serviceaccounts, namespaces]

  # Probes are frequent and say nothing about access.
  - level: None
    nonResourceURLs: [/healthz*, /livez*, /readyz*]

  # Refusals and use need no bodies, so no Secret is ever logged. Whatever is left out here looks unused.
  - level: Metadata
