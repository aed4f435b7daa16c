apiVersion: v1
kind: Namespace
metadata:
  name: metallb-system
  labels: {pod-security.kubernetes.io/enforce: privileged} # for the speakers
{{- /* MetalLB watches all its kinds, used or not. It checks their fields itself. */}}
{{- range .Kinds }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: {{ .Plural }}.metallb.io}
spec:
  group: metallb.io
  scope: Namespaced
  names: {kind: {{ .Kind }}, plural: {{ .Plural }}}
  versions:
    {{- range $i, $version := .Versions }}
    - name: {{ $version }}
      served: true
      storage: {{ eq $i 0 }}
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    {{- end }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: controller, namespace: metallb-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: speaker, namespace: metallb-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "kubestead:metallb-controller"}
rules:
  - {apiGroups: [""], resources: [namespaces, nodes, services], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [services/status], verbs: [update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "kubestead:metallb-controller"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kubestead:metallb-controller"}
subjects:
  - {kind: ServiceAccount, name: controller, namespace: metallb-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "kubestead:metallb-speaker"}
rules:
  - {apiGroups: [""], resources: [endpoints, namespaces, nodes, services], verbs: [get, list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - apiGroups: [metallb.io]
    resources: [servicel2statuses, servicel2statuses/status, servicebgpstatuses, servicebgpstatuses/status]
    verbs: ["*"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "kubestead:metallb-speaker"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kubestead:metallb-speaker"}
subjects:
  - {kind: ServiceAccount, name: speaker, namespace: metallb-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader, namespace: metallb-system}
rules:
  - {apiGroups: [""], resources: [configmaps, pods, secrets], verbs: [get, list, watch]}
  - {apiGroups: [metallb.io], resources: ["*"], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader, namespace: metallb-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects:
  - {kind: ServiceAccount, name: controller, namespace: metallb-system}
  - {kind: ServiceAccount, name: speaker, namespace: metallb-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: controller, namespace: metallb-system}
rules:
  - {apiGroups: [metallb.io], resources: [ipaddresspools/status], verbs: [update]}
  # It makes the key of the speakers' gossip.
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [apps], resources: [deployments], resourceNames: [controller], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: controller, namespace: metallb-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: controller}
subjects:
  - {kind: ServiceAccount, name: controller, namespace: metallb-system}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: interfaces, namespace: metallb-system}
data:
  excludel2.yaml: |
    announcedInterfacesToExclude: ["^cni", "^flannel", "^veth", "^cali", "^lxc", "^cilium"]
{{- range .Pools }}
---
apiVersion: metallb.io/v1beta1
kind: IPAddressPool
metadata: {name: {{ json .Name }}, namespace: metallb-system}
spec:
  addresses: {{ json .Addresses }}
  autoAssign: {{ not .ManualAssign }}
  avoidBuggyIPs: {{ .AvoidBuggyIPs }}
---
apiVersion: metallb.io/v1beta1
kind: L2Advertisement
metadata: {name: {{ json .Name }}, namespace: metallb-system}
spec:
  ipAddressPools: [{{ json .Name }}]
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: controller, namespace: metallb-system}
spec:
  # It elects no leader, and two could give out one address twice.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {app: metallb, component: controller}
  template:
    metadata:
      labels: {app: metallb, component: controller}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      priorityClassName: system-cluster-critical
      serviceAccountName: controller
      terminationGracePeriodSeconds: 0
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: {{ json .Controller }}
          args: [--webhook-mode=disabled, --deployment=controller, --ml-secret-name=memberlist]
          {{ template "metallb probes" }}
          {{ template "confined" }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: speaker, namespace: metallb-system}
spec:
  selector:
    matchLabels: {app: metallb, component: speaker}
  template:
    metadata:
      labels: {app: metallb, component: speaker}
    spec:
      {{ template "front" .Front }}
      hostNetwork: true
      priorityClassName: system-node-critical
      serviceAccountName: speaker
      terminationGracePeriodSeconds: 2
      containers:
        - name: speaker
          image: {{ json .Speaker }}
          args:
            - --ml-labels=app=metallb,component=speaker
            - --ml-secret-key-path=/etc/memberlist
          env:
            - name: METALLB_NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: METALLB_POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: METALLB_HOST
              valueFrom: {fieldRef: {fieldPath: status.hostIP}}
            - name: METALLB_ML_BIND_ADDR
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          {{ template "metallb probes" }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [NET_RAW]}
          volumeMounts:
            - {name: memberlist, mountPath: /etc/memberlist, readOnly: true}
            - {name: interfaces, mountPath: /etc/metallb, readOnly: true}
      volumes:
        - name: memberlist
          secret: {secretName: memberlist}
        - name: interfaces
          configMap: {name: interfaces}

{{- define "metallb probes" -}}
startupProbe:
            httpGet: {port: 7472, path: /metrics}
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: {port: 7472, path: /metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 25m, memory: 50Mi}
{{- end }}
