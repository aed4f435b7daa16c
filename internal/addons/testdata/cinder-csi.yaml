---
apiVersion: v1
data:
  cloud.conf: |
    [BlockStorage]
    ignore-volume-az = "false"
    [Metadata]
    search-order = "configDrive"
kind: ConfigMap
metadata:
  name: cinder-csi-node
  namespace: kube-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cinder-csi-controller
  namespace: kube-system
spec:
  replicas: 1
  selector:
    matchLabels:
      k8s-app: cinder-csi-controller
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      annotations:
        kubestead/settings: 15e3a63019fa16f30b0da0ae
      labels:
        k8s-app: cinder-csi-controller
    spec:
      containers:
      - command:
        - /bin/cinder-csi-plugin
        - --endpoint=unix://csi/csi.sock
        - --provide-node-service=false
        - --cloud-config=/etc/cloud/cloud.conf
        - --cluster=demo-uid
        - --with-topology=true
        - --v=1
        env:
        - name: KUBERNETES_SERVICE_HOST
          value: 10.0.0.5
        - name: KUBERNETES_SERVICE_PORT
          value: "6443"
        - name: SSL_CERT_DIR
          value: /etc/cloud
        envFrom:
        - secretRef:
            name: cloud-proxy
        image: registry.test/mirror/cinder-csi-plugin:v1.34.1
        name: plugin
        resources:
          requests:
            cpu: 20m
            memory: 40Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /csi
          name: socket
        - mountPath: /etc/cloud
          name: cloud
          readOnly: true
      - args:
        - --csi-address=/csi/csi.sock
        - --timeout=3m
        - --leader-election
        - --default-fstype=ext4
        - --extra-create-metadata
        - --http-endpoint=127.0.0.1:9809
        env:
        - name: KUBERNETES_SERVICE_HOST
          value: 10.0.0.5
        - name: KUBERNETES_SERVICE_PORT
          value: "6443"
        image: registry.test/mirror/csi-provisioner:v5.3.0
        name: provisioner
        ports:
        - containerPort: 9809
          name: health
        resources:
          requests:
            cpu: 10m
            memory: 30Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 300
          httpGet:
            host: 127.0.0.1
            path: /metrics
            port: health
          periodSeconds: 1
        volumeMounts:
        - mountPath: /csi
          name: socket
      - args:
        - --csi-address=/csi/csi.sock
        - --timeout=3m
        - --leader-election
        - --default-fstype=ext4
        env:
        - name: KUBERNETES_SERVICE_HOST
          value: 10.0.0.5
        - name: KUBERNETES_SERVICE_PORT
          value: "6443"
        image: registry.test/mirror/csi-attacher:v4.10.0
        name: attacher
        resources:
          requests:
            cpu: 10m
            memory: 30Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /csi
          name: socket
      - args:
        - --csi-address=/csi/csi.sock
        - --timeout=3m
        - --leader-election
        - --handle-volume-inuse-error=false
        env:
        - name: KUBERNETES_SERVICE_HOST
          value: 10.0.0.5
        - name: KUBERNETES_SERVICE_PORT
          value: "6443"
        image: registry.test/mirror/csi-resizer:v1.14.0
        name: resizer
        resources:
          requests:
            cpu: 10m
            memory: 30Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /csi
          name: socket
      dnsPolicy: Default
      hostNetwork: true
      nodeSelector:
        node-role.kubernetes.io/control-plane: ""
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: cinder-csi
      tolerations:
      - effect: NoSchedule
        operator: Exists
      - key: CriticalAddonsOnly
        operator: Exists
      - effect: NoExecute
        key: node.kubernetes.io/not-ready
        operator: Exists
        tolerationSeconds: 300
      - effect: NoExecute
        key: node.kubernetes.io/unreachable
        operator: Exists
        tolerationSeconds: 20
      volumes:
      - emptyDir: {}
        name: socket
      - name: cloud
        secret:
          secretName: cloud-config
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cinder-csi-node
  namespace: kube-system
spec:
  selector:
    matchLabels:
      k8s-app: cinder-csi-node
  template:
    metadata:
      annotations:
        kubestead/settings: bc6089813e854fdd981faa04
      labels:
        k8s-app: cinder-csi-node
    spec:
      automountServiceAccountToken: false
      containers:
      - command:
        - /bin/cinder-csi-plugin
        - --endpoint=unix://csi/csi.sock
        - --provide-controller-service=false
        - --cloud-config=/etc/cloud/cloud.conf
        - --v=1
        image: registry.test/mirror/cinder-csi-plugin:v1.34.1
        name: plugin
        resources:
          requests:
            cpu: 20m
            memory: 40Mi
        securityContext:
          privileged: true
        volumeMounts:
        - mountPath: /csi
          name: socket
        - mountPath: /var/lib/kubelet
          mountPropagation: Bidirectional
          name: kubelet
        - mountPath: /dev
          mountPropagation: HostToContainer
          name: devices
        - mountPath: /etc/cloud
          name: cloud
          readOnly: true
      - args:
        - --csi-address=/csi/csi.sock
        - --kubelet-registration-path=/var/lib/kubelet/plugins/cinder.csi.openstack.org/csi.sock
        image: registry.test/mirror/csi-node-driver-registrar:v2.15.0
        name: registrar
        resources:
          requests:
            cpu: 5m
            memory: 20Mi
        securityContext:
          privileged: true
        volumeMounts:
        - mountPath: /csi
          name: socket
        - mountPath: /registration
          name: registration
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
        kubestead/machine: server
      priorityClassName: system-node-critical
      tolerations:
      - operator: Exists
      volumes:
      - hostPath:
          path: /var/lib/kubelet/plugins/cinder.csi.openstack.org
          type: DirectoryOrCreate
        name: socket
      - hostPath:
          path: /var/lib/kubelet/plugins_registry
          type: Directory
        name: registration
      - hostPath:
          path: /var/lib/kubelet
          type: Directory
        name: kubelet
      - hostPath:
          path: /dev
          type: Directory
        name: devices
      - configMap:
          name: cinder-csi-node
        name: cloud
