{{- define "rolecall.name" -}}
{{- ternary .Release.Name (printf "%s-rolecall" .Release.Name) (contains "rolecall" .Release.Name) | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{/* Cluster-scoped objects carry the namespace, so that releases in two namespaces do not collide. */}}
{{- define "rolecall.clusterScopedName" -}}
{{- include "rolecall.name" . }}-{{ .Release.Namespace -}}
{{- end }}

{{- define "rolecall.selector" -}}
app.kubernetes.io/name: rolecall
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "rolecall.labels" -}}
{{ include "rolecall.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "rolecall.metadata" -}}
name: {{ include "rolecall.name" . }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "rolecall.labels" . | nindent 2 }}
{{- end }}

{{- define "rolecall.serviceHost" -}}
{{- include "rolecall.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "rolecall.host" -}}
{{- required "Set host to the name that people will open." .Values.host -}}
{{- end }}

{{- define "rolecall.url" -}}
https://{{ include "rolecall.host" . }}{{ .Values.basePath }}
{{- end }}

{{/* Empty when Rolecall serves plain HTTP. */}}
{{- define "rolecall.tlsSecret" -}}
{{- if .Values.openshift }}{{ include "rolecall.name" . }}-tls{{ else }}{{ .Values.tlsSecret }}{{ end -}}
{{- end }}

{{- define "rolecall.scheme" -}}
{{- if include "rolecall.tlsSecret" . }}https{{ else }}http{{ end -}}
{{- end }}

{{/* The Service port at which people arrive. */}}
{{- define "rolecall.frontPort" -}}
{{- if .Values.signInProxy.kind }}sign-in{{ else }}web{{ end -}}
{{- end }}

{{/* Empty unless the console's frames must get past a sign-in proxy. */}}
{{- define "rolecall.embedHost" -}}
{{- if and .Values.consolePlugin.enabled .Values.signInProxy.kind -}}
{{- required "A frame cannot sign in at a proxy. Set consolePlugin.embedHost to a second host name." .Values.consolePlugin.embedHost -}}
{{- end -}}
{{- end }}

{{- define "rolecall.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities:
  drop: [ALL]
{{- end }}
