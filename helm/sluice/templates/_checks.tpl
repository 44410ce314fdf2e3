{{/* Refuses values that the schema allows one by one, and that cannot work together. */}}
{{- define "sluice.check" -}}
{{- if eq .Values.engine "embedded" -}}
  {{- if or (gt (int .Values.replicaCount) 1) .Values.autoscaling.enabled -}}
    {{- fail "The embedded engine runs as one replica: it keeps the records on its own volume, and a second pod could not see them. For a replicaCount above 1 or for autoscaling, set engine=kafka and kafka.bootstrapServers." -}}
  {{- end -}}
  {{- if .Values.kafka.bootstrapServers -}}
    {{- fail "kafka.bootstrapServers is set, but the embedded engine would keep the records on a volume. Set engine=kafka too." -}}
  {{- end -}}
{{- else -}}
  {{- if not .Values.kafka.bootstrapServers -}}
    {{- fail "engine=kafka needs kafka.bootstrapServers, such as kafka:9092." -}}
  {{- end -}}
  {{- if .Values.tls.existingSecret -}}
    {{- fail "tls.existingSecret needs the embedded engine: replicas call each other by pod address, which a shared certificate does not name. End TLS at the Ingress, or use a service mesh." -}}
  {{- end -}}
  {{- if gt (int .Values.autoscaling.minReplicas) (int .Values.autoscaling.maxReplicas) -}}
    {{- fail "autoscaling.minReplicas is above autoscaling.maxReplicas." -}}
  {{- end -}}
{{- end -}}
{{- if and .Values.ingress.enabled (not .Values.ingress.host) -}}
  {{- fail "ingress.enabled needs ingress.host." -}}
{{- end -}}
{{- include "sluice.checkConfig" (list "" .Values.config) -}}
{{- end }}

{{/*
Takes a prefix and the part of "config" below it. Refuses the settings that the probes, the Services
and the volume depend on, however they are nested or spelled.
*/}}
{{- define "sluice.checkConfig" -}}
{{- $port := "The pod serves everything on port 8080, at the root. Use service.port." -}}
{{- $owned := dict
    "server.address" $port
    "server.port" $port
    "server.servlet.contextpath" $port
    "management.server" $port
    "management.endpoints.web.basepath" $port
    "server.ssl.bundle" "Use tls.existingSecret."
    "server.ssl.certificate" "Use tls.existingSecret."
    "server.ssl.keystore" "Use tls.existingSecret."
    "sluice.engine" "Use engine."
    "sluice.datadir" "The data is on the volume: use persistence."
    "sluice.kafka" "Use kafka."
    "sluice.replicas" "The pods find each other through a Service."
    "sluice.security.keys" "Use keys, which keeps secrets out of the ConfigMap." -}}
{{- range $name, $value := last . -}}
  {{- $path := printf "%s%s." (first $) $name -}}
  {{- range $setting, $advice := $owned -}}
    {{- if hasPrefix (printf "%s." $setting) (regexReplaceAll "[-_]" (lower $path) "") -}}
      {{- fail (printf "config cannot set %s %s" $path $advice) -}}
    {{- end -}}
  {{- end -}}
  {{- if kindIs "map" $value -}}
    {{- include "sluice.checkConfig" (list $path $value) -}}
  {{- end -}}
{{- end -}}
{{- end }}
