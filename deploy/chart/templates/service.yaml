apiVersion: v1
kind: Service
metadata:
  {{- include "rolecall.metadata" . | nindent 2 }}
  {{- if .Values.openshift }}
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: {{ include "rolecall.tlsSecret" . }}
  {{- end }}
spec:
  selector:
    {{- include "rolecall.selector" . | nindent 4 }}
  ports:
    - {name: web, port: 7447, targetPort: web, appProtocol: {{ include "rolecall.scheme" . }}}
    {{- if .Values.signInProxy.kind }}
    - {name: sign-in, port: 8443, targetPort: sign-in, appProtocol: {{ include "rolecall.scheme" . }}}
    {{- end }}
