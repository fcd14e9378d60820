{{- if .Values.ingress.enabled }}
{{- $host := include "rolecall.host" . }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "rolecall.metadata" . | nindent 2 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
  tls:
    - hosts: [{{ $host }}]
      {{- with .Values.ingress.tlsSecret }}
      secretName: {{ . }}
      {{- end }}
  rules:
    - host: {{ $host }}
      http:
        paths:
          - path: {{ .Values.basePath | default "/" }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "rolecall.name" . }}
                port:
                  name: {{ include "rolecall.frontPort" . }}
{{- end }}
