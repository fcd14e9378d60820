{{- if not (has .Values.signInProxy.kind (list "" "oauth2-proxy" "oauth-proxy")) }}
{{- fail "signInProxy.kind is oauth2-proxy, oauth-proxy or empty." }}
{{- end }}
{{- if not (regexMatch "^(/[\\w.~-]+)*$" .Values.basePath) }}
{{- fail "basePath starts with a slash and ends without one, as in /rolecall." }}
{{- end }}
{{- if regexMatch "[/:]" (print .Values.host .Values.consolePlugin.embedHost) }}
{{- fail "host and consolePlugin.embedHost are host names, without a scheme, port or path." }}
{{- end }}
{{- if and (not .Values.openshift) (or .Values.route.enabled .Values.consolePlugin.enabled (eq .Values.signInProxy.kind "oauth-proxy")) }}
{{- fail "A Route, the console plugin and oauth-proxy rely on the service CA. Set openshift=true." }}
{{- end }}
{{- if and (gt (int .Values.replicas) 1) (not .Values.postgres.secret) }}
{{- fail "Replicas share one PostgreSQL database. Set postgres.secret." }}
{{- end }}
