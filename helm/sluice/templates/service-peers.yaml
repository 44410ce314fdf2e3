# Its name has the address of every pod, and a replica passes requests only to those. A pod that is
# starting or stopping may own groups, so it must be listed too.
apiVersion: v1
kind: Service
metadata:
  {{- include "sluice.metadata" (list . "-peers") | nindent 2 }}
    app.kubernetes.io/component: peers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  ipFamilyPolicy: PreferDualStack
  selector:
    {{- include "sluice.selector" . | nindent 4 }}
  ports:
    - name: http
      port: 8080
      targetPort: http
      appProtocol: {{ include "sluice.scheme" . }}
