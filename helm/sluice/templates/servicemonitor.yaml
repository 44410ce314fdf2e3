{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "sluice.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- merge (dict) .Values.serviceMonitor.labels (include "sluice.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  # The job is "sluice", whatever the release is called.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "sluice.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /actuator/prometheus
      scheme: {{ include "sluice.scheme" . }}
      interval: {{ quote .Values.serviceMonitor.interval }}
      authorization:
        type: Bearer
        credentials:
          {{- include "sluice.secretOf" (list . "metrics") | nindent 10 }}
      {{- with .Values.serviceMonitor.tlsConfig }}
      tlsConfig:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
