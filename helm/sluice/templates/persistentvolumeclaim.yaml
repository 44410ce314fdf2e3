{{- /*
Not one of the StatefulSet's volumeClaimTemplates: those cannot change, so the volume could not grow,
and "kubectl scale" would give a second pod an empty volume behind the same Service.
*/ -}}
{{- if and (eq .Values.engine "embedded") (not .Values.persistence.existingClaim) -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "sluice.metadata" (list . "-data") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ quote .Values.persistence.size }}
{{- end }}
