{{- if eq .Values.engine "embedded" -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "sluice.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ int .Values.replicaCount }}
  serviceName: {{ include "sluice.name" . }}-peers
  # With OrderedReady, a pod that a bad setting keeps from starting would block the upgrade that
  # mends it. Either way, the old pod has ended before the new one starts.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "sluice.selector" . | nindent 6 }}
  template:
    {{- include "sluice.pod" . | nindent 4 }}
{{- end }}
