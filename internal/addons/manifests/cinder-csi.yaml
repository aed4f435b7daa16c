{{ template "account" "cinder-csi" }}
rules:
  - {apiGroups: [""], resources: [nodes, pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, update]}
  - {apiGroups: [""], resources: [persistentvolumeclaims/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [list, watch, create, update, patch]}
  - {apiGroups: [storage.k8s.io], resources: [csinodes, storageclasses], verbs: [get, list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [get, list, watch, patch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments/status], verbs: [patch]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots, volumesnapshotcontents], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "kubestead:cinder-csi", namespace: kube-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "kubestead:cinder-csi", namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "kubestead:cinder-csi"}
subjects:
  - {kind: ServiceAccount, name: cinder-csi, namespace: kube-system}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: cinder.csi.openstack.org}
spec:
  attachRequired: true
  podInfoOnMount: true
  volumeLifecycleModes: [Persistent]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: cinder
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: cinder.csi.openstack.org
# A volume is made once its pod has a node, and so in that node's zone.
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cinder-csi-node, namespace: kube-system}
data:
  cloud.conf: {{ json .NodeConf }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cinder-csi-controller, namespace: kube-system}
spec:
  replicas: 1
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {k8s-app: cinder-csi-controller}
  template:
    metadata:
      labels: {k8s-app: cinder-csi-controller}
      annotations: {"kubestead/settings": {{ digest .Client }}}
    spec:
      {{ template "cloud pod" }}
      serviceAccountName: cinder-csi
      containers:
        - name: plugin
          image: {{ json .Plugin }}
          command:
            - /bin/cinder-csi-plugin
            - --endpoint=unix://csi/csi.sock
            - --provide-node-service=false
            - --cloud-config=/etc/cloud/cloud.conf
            - {{ json (print "--cluster=" .Client.ClusterName) }}
            # Where Cinder lacks Nova's zones, it must not be asked for them.
            - --with-topology={{ .Client.Cloud.ZonesAgree }}
            - --v=1
          {{ template "cloud environment" .Client }}
          resources:
            requests: {cpu: 20m, memory: 40Mi}
          {{ template "confined" }}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: cloud, mountPath: /etc/cloud, readOnly: true}
        - name: provisioner
          image: {{ json .Provisioner }}
          args:
            - --csi-address=/csi/csi.sock
            - --timeout=3m
            - --leader-election
            - --default-fstype=ext4
            - --extra-create-metadata
            - --http-endpoint=127.0.0.1:9809
          ports:
            - {name: health, containerPort: 9809}
          # It listens only once the plugin answers, which has then logged in to the cloud.
          startupProbe:
            httpGet: {host: 127.0.0.1, port: health, path: /metrics}
            periodSeconds: 1
            failureThreshold: 300
          {{ template "sidecar" . }}
        - name: attacher
          image: {{ json .Attacher }}
          args: [--csi-address=/csi/csi.sock, --timeout=3m, --leader-election, --default-fstype=ext4]
          {{ template "sidecar" . }}
        - name: resizer
          image: {{ json .Resizer }}
          args: [--csi-address=/csi/csi.sock, --timeout=3m, --leader-election, --handle-volume-inuse-error=false]
          {{ template "sidecar" . }}
      volumes:
        - name: socket
          emptyDir: {}
        - name: cloud
          secret: {secretName: cloud-config}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cinder-csi-node, namespace: kube-system}
spec:
  selector:
    matchLabels: {k8s-app: cinder-csi-node}
  template:
    metadata:
      labels: {k8s-app: cinder-csi-node}
      annotations: {"kubestead/settings": {{ digest .NodeConf }}}
    spec:
      hostNetwork: true
      automountServiceAccountToken: false
      priorityClassName: system-node-critical
      nodeSelector:
        kubernetes.io/os: linux
        {{- if not .Client.OnHosts }}
        kubestead/machine: server # Nova does not know the hosts
        {{- end }}
      tolerations:
        - operator: Exists
      containers:
        - name: plugin
          image: {{ json .Plugin }}
          command:
            - /bin/cinder-csi-plugin
            - --endpoint=unix://csi/csi.sock
            - --provide-controller-service=false
            - --cloud-config=/etc/cloud/cloud.conf
            - --v=1
          resources:
            requests: {cpu: 20m, memory: 40Mi}
          securityContext: {privileged: true}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
            - {name: devices, mountPath: /dev, mountPropagation: HostToContainer}
            - {name: cloud, mountPath: /etc/cloud, readOnly: true}
        - name: registrar
          image: {{ json .Registrar }}
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/kubelet/plugins/cinder.csi.openstack.org/csi.sock
          resources:
            requests: {cpu: 5m, memory: 20Mi}
          # Under SELinux, only a privileged container may use a privileged one's socket.
          securityContext: {privileged: true}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: registration, mountPath: /registration}
      volumes:
        - name: socket
          hostPath: {path: /var/lib/kubelet/plugins/cinder.csi.openstack.org, type: DirectoryOrCreate}
        - name: registration
          hostPath: {path: /var/lib/kubelet/plugins_registry, type: Directory}
        - name: kubelet
          hostPath: {path: /var/lib/kubelet, type: Directory}
        - name: devices
          hostPath: {path: /dev, type: Directory}
        - name: cloud
          configMap: {name: cinder-csi-node}

{{- define "sidecar" -}}
env:
            {{ template "endpoint" .Client.API }}
          resources:
            requests: {cpu: 10m, memory: 30Mi}
          {{ template "confined" }}
          volumeMounts:
            - {name: socket, mountPath: /csi}
{{- end }}
