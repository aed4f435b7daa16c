apiVersion: v1
kind: Namespace
metadata:
  name: traefik
  labels: {pod-security.kubernetes.io/enforce: privileged} # for the hosts' ports
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: traefik, namespace: traefik}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "kubestead:traefik"}
rules:
  - {apiGroups: [""], resources: [nodes, secrets, services], verbs: [get, list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, ingressclasses], verbs: [get, list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "kubestead:traefik"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kubestead:traefik"}
subjects:
  - {kind: ServiceAccount, name: traefik, namespace: traefik}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: traefik
  annotations: {ingressclass.kubernetes.io/is-default-class: "true"}
spec: {controller: traefik.io/ingress-controller}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: traefik, namespace: traefik}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: traefik}
  template:
    metadata:
      labels: {app.kubernetes.io/name: traefik}
    spec:
      {{ template "front" .Front }}
      priorityClassName: system-cluster-critical
      serviceAccountName: traefik
      {{- if .HostNetwork }}
      hostNetwork: true
      securityContext:
        seccompProfile: {type: RuntimeDefault}
      {{- else }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
        sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "0"}]
      {{- end }}
      containers:
        - name: traefik
          image: {{ json .Image }}
          args:
            - --global.checknewversion=false
            - --global.sendanonymoususage=false
            - --entrypoints.web.address=:80
            - --entrypoints.web.asdefault=true
            - --entrypoints.websecure.address=:443
            - --entrypoints.websecure.asdefault=true
            - --entrypoints.websecure.http.tls=true
            - --entrypoints.health.address=:10254
            - --ping.entrypoint=health
            - --providers.kubernetesingress=true
            {{- if .Address.IsValid }}
            - {{ json (print "--providers.kubernetesingress.ingressendpoint.ip=" .Address) }}
            {{- end }}
          ports:
            - {name: web, containerPort: 80, hostPort: 80}
            - {name: websecure, containerPort: 443, hostPort: 443}
          startupProbe:
            httpGet: {port: 10254, path: /ping}
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: {port: 10254, path: /ping}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}
