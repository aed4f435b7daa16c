---
apiVersion: v1
data:
  excludel2.yaml: |
    announcedInterfacesToExclude: ["^cni", "^flannel", "^veth", "^cali", "^lxc", "^cilium"]
kind: ConfigMap
metadata:
  name: interfaces
  namespace: metallb-system
---
apiVersion: metallb.io/v1beta1
kind: IPAddressPool
metadata:
  name: "123"
  namespace: metallb-system
spec:
  addresses:
  - 10.0.0.100-10.0.0.100
  - 10.0.0.102-10.0.0.103
  autoAssign: false
  avoidBuggyIPs: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
  namespace: metallb-system
spec:
  selector:
    matchLabels:
      app: metallb
      component: controller
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: metallb
        component: controller
    spec:
      containers:
      - args:
        - --webhook-mode=disabled
        - --deployment=controller
        - --ml-secret-name=memberlist
        image: registry.test/mirror/controller:v0.15.2
        livenessProbe:
          httpGet:
            path: /metrics
            port: 7472
          timeoutSeconds: 5
        name: controller
        resources:
          requests:
            cpu: 25m
            memory: 50Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 300
          httpGet:
            path: /metrics
            port: 7472
          periodSeconds: 1
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: controller
      terminationGracePeriodSeconds: 0
      tolerations:
      - key: node-role.kubernetes.io/control-plane
        operator: Exists
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: speaker
  namespace: metallb-system
spec:
  selector:
    matchLabels:
      app: metallb
      component: speaker
  template:
    metadata:
      labels:
        app: metallb
        component: speaker
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: node-role.kubernetes.io/control-plane
                operator: DoesNotExist
      containers:
      - args:
        - --ml-labels=app=metallb,component=speaker
        - --ml-secret-key-path=/etc/memberlist
        env:
        - name: METALLB_NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: METALLB_POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: METALLB_HOST
          valueFrom:
            fieldRef:
              fieldPath: status.hostIP
        - name: METALLB_ML_BIND_ADDR
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        image: registry.test/mirror/speaker:v0.15.2
        livenessProbe:
          httpGet:
            path: /metrics
            port: 7472
          timeoutSeconds: 5
        name: speaker
        resources:
          requests:
            cpu: 25m
            memory: 50Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            add:
            - NET_RAW
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 300
          httpGet:
            path: /metrics
            port: 7472
          periodSeconds: 1
        volumeMounts:
        - mountPath: /etc/memberlist
          name: memberlist
          readOnly: true
        - mountPath: /etc/metallb
          name: interfaces
          readOnly: true
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
        kubestead/machine: server
      priorityClassName: system-node-critical
      serviceAccountName: speaker
      terminationGracePeriodSeconds: 2
      tolerations:
      - operator: Exists
      volumes:
      - name: memberlist
        secret:
          secretName: memberlist
      - configMap:
          name: interfaces
        name: interfaces
