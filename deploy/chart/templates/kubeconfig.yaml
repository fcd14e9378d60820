# A live cluster is named after its context, so this is what gives the cluster its name.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "rolecall.metadata" . | nindent 2 }}
data:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: {{ .Values.clusterName | quote }}
    contexts:
      - name: {{ .Values.clusterName | quote }}
        context: {cluster: own, user: own}
    clusters:
      - name: own
        cluster:
          server: https://kubernetes.default.svc
          certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    users:
      - name: own
        user:
          tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
