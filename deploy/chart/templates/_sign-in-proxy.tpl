{{/* The proxy only fetches a token. Rolecall still has the cluster verify it, so going around the proxy gains nothing. */}}
{{- define "rolecall.signInProxy" -}}
{{- $proxy := .Values.signInProxy -}}
- name: sign-in
  {{- if eq $proxy.kind "oauth2-proxy" }}
  image: {{ $proxy.image | default "quay.io/oauth2-proxy/oauth2-proxy:v7.15.1" }}
  envFrom:
    - secretRef:
        name: {{ required "Set signInProxy.secret to the Secret with the client's credentials." $proxy.secret }}
  args:
    - --provider=oidc
    - --oidc-issuer-url={{ required "Set signInProxy.issuerUrl to the issuer that the API server trusts." $proxy.issuerUrl }}
    - --code-challenge-method=S256
    - --email-domain=*
    - --pass-authorization-header
    - --cookie-refresh=4m
    - --cookie-samesite=lax
    - --api-route=^{{ .Values.basePath }}/api/
    - --flush-interval=100ms
    - --redirect-url={{ include "rolecall.url" . }}/oauth2/callback
    - --proxy-prefix={{ .Values.basePath }}/oauth2
    - --upstream={{ include "rolecall.scheme" . }}://127.0.0.1:7447
    {{- if include "rolecall.tlsSecret" . }}
    # The certificate names the Service, and this connection never leaves the pod.
    - --ssl-upstream-insecure-skip-verify
    - --http-address=
    {{- else }}
    - --http-address=:8443
    {{- end }}
  {{- else }}
  image: {{ $proxy.image | default "quay.io/openshift/origin-oauth-proxy:4.22" }}
  args:
    - --provider=openshift
    - --client-id={{ include "rolecall.clusterScopedName" . }}
    - --client-secret-file=/etc/rolecall/oauth/client-secret
    - --cookie-secret-file=/etc/rolecall/oauth/cookie-secret
    # A review made with a narrower token answers for the token's scopes, and so says no to everything.
    - --scope=user:full
    - --pass-access-token
    - --pass-basic-auth=false
    - --proxy-prefix={{ .Values.basePath }}/oauth
    - --upstream=https://{{ include "rolecall.serviceHost" . }}:7447
    - --upstream-ca=/var/run/secrets/kubernetes.io/serviceaccount/service-ca.crt
    - --http-address=
  {{- end }}
    - --skip-provider-button
    {{- if include "rolecall.tlsSecret" . }}
    {{- $suffix := ternary "-file" "" (eq $proxy.kind "oauth2-proxy") }}
    - --https-address=:8443
    - --tls-cert{{ $suffix }}=/etc/rolecall/tls/tls.crt
    - --tls-key{{ $suffix }}=/etc/rolecall/tls/tls.key
    {{- end }}
    {{- range $proxy.extraArgs }}
    - {{ quote . }}
    {{- end }}
  ports:
    - {name: sign-in, containerPort: 8443}
  readinessProbe:
    tcpSocket: {port: sign-in}
  resources: {{ toJson $proxy.resources }}
  securityContext:
    {{- include "rolecall.containerSecurity" . | nindent 4 }}
  {{- if include "rolecall.tlsSecret" . }}
  volumeMounts:
    - {name: tls, mountPath: /etc/rolecall/tls, readOnly: true}
    {{- if eq $proxy.kind "oauth-proxy" }}
    - {name: oauth, mountPath: /etc/rolecall/oauth, readOnly: true}
    {{- end }}
  {{- end }}
{{- end }}
