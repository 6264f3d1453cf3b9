{{- if .Values.scheduler.enabled }}
# An unrendered template is no obstacle while its placeholders stay out of the Policy.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-policy
data:
  policy.cfg: |
    kind: Policy
    apiVersion: v1
    priorities:
    - {name: NodeAffinityPriority, weight: 121}
    - {name: MostRequestedPriority, weight: 11}
    - {name: ImageLocalityPriority, weight: 1}
{{- end }}
