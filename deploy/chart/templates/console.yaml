{{- if .Values.consolePlugin.enabled }}
{{- $_ := include "rolecall.host" . }}
apiVersion: console.openshift.io/v1
kind: ConsolePlugin
metadata:
  # The plugin's build holds this name and the alias below.
  name: rolecall
  labels:
    {{- include "rolecall.labels" . | nindent 4 }}
spec:
  displayName: Rolecall
  backend:
    type: Service
    service:
      name: {{ include "rolecall.name" . }}
      namespace: {{ .Release.Namespace }}
      port: 7447
      basePath: {{ .Values.basePath }}/console-plugin/
  proxy:
    - alias: api
      authorization: UserToken
      endpoint:
        type: Service
        service:
          name: {{ include "rolecall.name" . }}
          namespace: {{ .Release.Namespace }}
          port: 7447
{{- end }}
{{- if .Values.consoleLink.enabled }}
---
apiVersion: console.openshift.io/v1
kind: ConsoleLink
metadata:
  name: {{ include "rolecall.clusterScopedName" . }}
  labels:
    {{- include "rolecall.labels" . | nindent 4 }}
spec:
  text: Rolecall
  href: {{ include "rolecall.url" . }}
  location: ApplicationMenu
  applicationMenu:
    section: Access
{{- end }}
