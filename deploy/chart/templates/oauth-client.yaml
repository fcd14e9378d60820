{{- if eq .Values.signInProxy.kind "oauth-proxy" }}
{{- $name := printf "%s-oauth" (include "rolecall.name" .) }}
{{- /* An upgrade keeps the secrets that the first install made, so nobody is signed out. */}}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
{{- $clientSecret := get $kept "client-secret" | b64dec | default (randAlphaNum 48) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "rolecall.labels" . | nindent 4 }}
data:
  client-secret: {{ b64enc $clientSecret }}
  cookie-secret: {{ get $kept "cookie-secret" | default (randAlphaNum 32 | b64enc) }}
---
# A service account can act as an OAuth client too, but may not ask for the scope user:full.
apiVersion: oauth.openshift.io/v1
kind: OAuthClient
metadata:
  name: {{ include "rolecall.clusterScopedName" . }}
  labels:
    {{- include "rolecall.labels" . | nindent 4 }}
secret: {{ quote $clientSecret }}
grantMethod: auto
redirectURIs:
  - {{ include "rolecall.url" . }}/oauth/callback
{{- end }}
