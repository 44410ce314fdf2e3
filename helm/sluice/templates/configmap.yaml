{{- include "sluice.check" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "sluice.metadata" (list . "") | nindent 2 }}
data:
  application.yml: |
    {{- include "sluice.settings" . | nindent 4 }}
