{{/* An account with a role of its own: the rules follow. */}}
{{ define "account" -}}
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ . }}, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "kubestead:{{ . }}"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kubestead:{{ . }}"}
subjects:
  - {kind: ServiceAccount, name: {{ . }}, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "kubestead:{{ . }}"}
{{- end }}

{{/* A pod on each node that takes traffic from outside, whatever its taints. */}}
{{ define "front" -}}
nodeSelector:
        kubernetes.io/os: linux
        {{- if .ServersOnly }}
        kubestead/machine: server
        {{- end }}
      tolerations:
        - operator: Exists
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: node-role.kubernetes.io/control-plane, operator: {{ if .Workers }}DoesNotExist{{ else }}Exists{{ end }}}
{{- end }}

{{/* A pod with the cloud's login. It stays on the control plane, needs neither pod network
nor cluster DNS, and leaves a dead node after 20 seconds. */}}
{{ define "cloud pod" -}}
hostNetwork: true
      dnsPolicy: Default
      priorityClassName: system-cluster-critical
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations:
        - {operator: Exists, effect: NoSchedule}
        - {key: CriticalAddonsOnly, operator: Exists}
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 20}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
{{- end }}

{{ define "confined" -}}
securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
{{- end }}

{{ define "endpoint" -}}
- {name: KUBERNETES_SERVICE_HOST, value: {{ json .Host }}}
            - {name: KUBERNETES_SERVICE_PORT, value: {{ json .Port }}}
{{- end }}

{{ define "cloud environment" -}}
{{ if .Proxy -}}
envFrom:
            - secretRef: {name: cloud-proxy}
          {{ end -}}
env:
            {{ template "endpoint" .API }}
            # Go trusts these beside the image's own.
            - {name: SSL_CERT_DIR, value: /etc/cloud}
{{- end }}
