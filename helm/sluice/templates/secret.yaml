{{- $own := printf "%s-keys" (include "sluice.name" .) -}}
{{- $live := lookup "v1" "Secret" .Release.Namespace $own -}}
{{- $data := dict -}}
{{- range $name, $key := .Values.keys -}}
  {{- if and $key (not $key.existingSecret) -}}
    {{- $entry := $key.existingSecretKey | default $name -}}
    {{- $_ := set $data $entry (dig "data" $entry "" $live | default (randAlphaNum 40 | b64enc)) -}}
  {{- end -}}
{{- end -}}
{{- if $data -}}
{{- range $name, $key := .Values.keys -}}
  {{- if and $key (eq (toString $key.existingSecret) $own) -}}
    {{- fail (printf "keys.%s.existingSecret is %s, where the chart writes the keys that it generates. Give your Secret another name, or give every key an existingSecret." $name $own) -}}
  {{- end -}}
{{- end -}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "sluice.metadata" (list . "-keys") | nindent 2 }}
  annotations:
    # Like the records, the keys outlive the release, and the next of its name takes them over.
    helm.sh/resource-policy: keep
type: Opaque
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
