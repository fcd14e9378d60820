{{- if .Values.monitoring.serviceMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "rolecall.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  # The alerts find Rolecall as job="rolecall", whatever the release is called.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "rolecall.selector" . | nindent 6 }}
  endpoints:
    - port: web
      path: {{ .Values.basePath }}/metrics
      scheme: {{ include "rolecall.scheme" . }}
      {{- if .Values.openshift }}
      tlsConfig:
        serverName: {{ include "rolecall.serviceHost" . }}
        ca:
          configMap: {name: openshift-service-ca.crt, key: service-ca.crt}
      {{- else if .Values.tlsSecret }}
      tlsConfig:
        serverName: {{ include "rolecall.serviceHost" . }}
        ca:
          secret: {name: {{ .Values.tlsSecret }}, key: ca.crt}
      {{- end }}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "rolecall.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace "https://rolecall.example.com" (include "rolecall.url" .) | nindent 2 }}
{{- end }}
