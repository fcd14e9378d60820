{{- if and .Values.persistence.enabled (not .Values.persistence.existingClaim) (not .Values.postgres.secret) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "rolecall.metadata" . | nindent 2 }}
  annotations:
    # History cannot be recorded again, so it outlives `helm uninstall`.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClass }}
  storageClassName: {{ . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.persistence.size }}
{{- end }}
