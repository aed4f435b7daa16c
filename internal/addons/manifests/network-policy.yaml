{{ template "account" "network-policy" }}
rules:
  - {apiGroups: [""], resources: [namespaces, nodes, pods, services, endpoints], verbs: [get, list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list, watch]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: network-policy, namespace: kube-system}
spec:
  selector:
    matchLabels: {k8s-app: network-policy}
  template:
    metadata:
      labels: {k8s-app: network-policy}
    spec:
      hostNetwork: true
      nodeSelector: {kubernetes.io/os: linux}
      priorityClassName: system-node-critical
      serviceAccountName: network-policy
      tolerations:
        - operator: Exists
      containers:
        - name: kube-router
          image: {{ json .Image }}
          args:
            # Its firewall alone: flannel routes, and kube-proxy serves.
            - --run-firewall=true
            - --run-router=false
            - --run-service-proxy=false
            - --enable-cni=false
            - --enable-ipv4={{ .IPv4 }}
            - --enable-ipv6={{ .IPv6 }}
            {{- range .Services }}
            - {{ json (print "--service-cluster-ip-range=" .) }}
            {{- end }}
          env:
            {{ template "endpoint" .API }}
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          startupProbe:
            httpGet: {port: 20244, path: /healthz}
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: {port: 20244, path: /healthz}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 25m, memory: 50Mi}
          securityContext: {privileged: true}
          volumeMounts:
            - {name: modules, mountPath: /lib/modules, readOnly: true}
            - {name: xtables-lock, mountPath: /run/xtables.lock}
      volumes:
        - name: modules
          hostPath: {path: /lib/modules}
        - name: xtables-lock
          hostPath: {path: /run/xtables.lock, type: FileOrCreate}
