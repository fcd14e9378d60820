{{- $name := include "rolecall.name" . }}
{{- $routes := list }}
{{- if .Values.route.enabled }}
{{- $routes = append $routes (dict "name" $name "host" (include "rolecall.host" .) "port" (include "rolecall.frontPort" .)) }}
{{- end }}
{{- with include "rolecall.embedHost" . }}
{{- $routes = append $routes (dict "name" (print $name "-embed") "host" . "port" "web") }}
{{- end }}
{{- range $routes }}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- include "rolecall.labels" $ | nindent 4 }}
  {{- /* The router's 30 seconds would cut off a large import. */}}
  annotations: {{ merge (dict) $.Values.route.annotations (dict "haproxy.router.openshift.io/timeout" "10m") | toJson }}
spec:
  host: {{ .host }}
  {{- with $.Values.basePath }}
  path: {{ . }}
  {{- end }}
  to: {kind: Service, name: {{ $name }}}
  port: {targetPort: {{ .port }}}
  tls: {termination: reencrypt, insecureEdgeTerminationPolicy: Redirect}
{{- end }}
