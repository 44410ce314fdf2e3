{{- if .Values.ingress.enabled -}}
{{- $backend := dict "nginx.ingress.kubernetes.io/backend-protocol" (include "sluice.scheme" . | upper) -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "sluice.metadata" (list . "") | nindent 2 }}
  annotations:
    {{- merge (dict) (.Values.ingress.annotations | default dict) $backend | toYaml | nindent 4 }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $.Values.ingress.host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote .Values.ingress.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "sluice.name" . }}
                port:
                  name: http
{{- end }}
