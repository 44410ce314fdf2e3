{{- $sendsKey := or .Values.tls.existingSecret (.Values.allowPlaintext).insideCluster -}}
apiVersion: v1
kind: Pod
metadata:
  {{- include "sluice.metadata" (list . "-test") | nindent 2 }}
    app.kubernetes.io/component: test
  annotations:
    helm.sh/hook: test
    # It stays, for "helm test --logs".
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  restartPolicy: Never
  serviceAccountName: {{ include "sluice.serviceAccount" . | quote }}
  automountServiceAccountToken: false
  {{- include "sluice.podBasics" . | nindent 2 }}
  containers:
    - name: test
      {{- include "sluice.containerBasics" . | nindent 6 }}
      env:
        - name: URL
          value: {{ include "sluice.url" . | quote }}
        {{- if $sendsKey }}
        - name: KEY
          valueFrom:
            secretKeyRef:
              {{- include "sluice.secretOf" (list . "admin") | nindent 14 }}
        {{- end }}
      # It changes nothing. Like a probe, it does not check a certificate, which may name other hosts.
      command:
        - sh
        - -ec
        - |
          expect() {
            want=$1 path=$2
            shift 2
            for attempt in $(seq 30); do
              got=$(curl -sSk --noproxy '*' -m 10 -o /dev/null -w '%{http_code}' "$@" "$URL$path") || true
              case $got in 000 | 503) sleep 3 ;; *) break ;; esac
            done
            echo "$path answered $got, and should answer $want"
            [ "$got" = "$want" ]
          }
          expect 200 /actuator/health/readiness
          expect 401 /v1/topics
          {{- if $sendsKey }}
          expect 200 /v1/topics -H "Authorization: Bearer $(printf %s "$KEY" | tr -d '\r\n')"
          {{- end }}
      resources:
        requests: { cpu: 10m, memory: 32Mi }
        limits: { memory: 32Mi }
