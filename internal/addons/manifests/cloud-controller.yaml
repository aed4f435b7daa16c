{{ template "account" "cloud-controller" }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, update, patch, delete]}
  - {apiGroups: [""], resources: [services], verbs: [get, list, watch, update, patch]}
  - {apiGroups: [""], resources: [nodes/status, services/status], verbs: [update, patch]}
  - {apiGroups: [""], resources: [events], verbs: [create, update, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cloud-controller-manager], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "kubestead:cloud-controller", namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects:
  - {kind: ServiceAccount, name: cloud-controller, namespace: kube-system}
---
apiVersion: v1
kind: Secret
metadata: {name: cloud-config, namespace: kube-system}
data: {{ json .Client.Files }}
{{- with .Client.Proxy }}
---
apiVersion: v1
kind: Secret
metadata: {name: cloud-proxy, namespace: kube-system}
data: {{ json . }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cloud-controller, namespace: kube-system}
spec:
  # Only the leader works, and Kubernetes moves it if its node dies.
  replicas: 1
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {k8s-app: cloud-controller}
  template:
    metadata:
      labels: {k8s-app: cloud-controller}
      annotations: {"kubestead/settings": {{ digest . }}}
    spec:
      {{ template "cloud pod" }}
      serviceAccountName: cloud-controller
      containers:
        - name: controller
          image: {{ json .Image }}
          command:
            - /bin/openstack-cloud-controller-manager
            - --cloud-provider=openstack
            - --cloud-config=/etc/cloud/cloud.conf
            - {{ json (print "--cluster-name=" .Client.ClusterName) }}
            - --use-service-account-credentials=false
            - --bind-address=127.0.0.1
            - --v=1
          {{ template "cloud environment" .Client }}
          ports:
            - {name: health, containerPort: 10258}
          # It listens only once it has logged in to the cloud.
          startupProbe:
            httpGet: {host: 127.0.0.1, port: health, scheme: HTTPS, path: /healthz}
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: {host: 127.0.0.1, port: health, scheme: HTTPS, path: /healthz}
            timeoutSeconds: 15
            failureThreshold: 8
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          {{ template "confined" }}
          volumeMounts:
            - {name: cloud, mountPath: /etc/cloud, readOnly: true}
      volumes:
        - name: cloud
          secret: {secretName: cloud-config}
