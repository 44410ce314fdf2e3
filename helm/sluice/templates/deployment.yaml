{{- if eq .Values.engine "kafka" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "sluice.metadata" (list . "") | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicaCount }}
  {{- end }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 25%
  selector:
    matchLabels:
      {{- include "sluice.selector" . | nindent 6 }}
  template:
    {{- include "sluice.pod" . | nindent 4 }}
{{- end }}
