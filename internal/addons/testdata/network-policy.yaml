---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: network-policy
  namespace: kube-system
spec:
  selector:
    matchLabels:
      k8s-app: network-policy
  template:
    metadata:
      labels:
        k8s-app: network-policy
    spec:
      containers:
      - args:
        - --run-firewall=true
        - --run-router=false
        - --run-service-proxy=false
        - --enable-cni=false
        - --enable-ipv4=true
        - --enable-ipv6=true
        - --service-cluster-ip-range=10.96.0.0/16
        - --service-cluster-ip-range=fd00:10:96::/112
        env:
        - name: KUBERNETES_SERVICE_HOST
          value: 10.0.0.5
        - name: KUBERNETES_SERVICE_PORT
          value: "6443"
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        image: registry.test/mirror/kube-router:v2.12.1
        livenessProbe:
          httpGet:
            path: /healthz
            port: 20244
          timeoutSeconds: 5
        name: kube-router
        resources:
          requests:
            cpu: 25m
            memory: 50Mi
        securityContext:
          privileged: true
        startupProbe:
          failureThreshold: 300
          httpGet:
            path: /healthz
            port: 20244
          periodSeconds: 1
        volumeMounts:
        - mountPath: /lib/modules
          name: modules
          readOnly: true
        - mountPath: /run/xtables.lock
          name: xtables-lock
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      serviceAccountName: network-policy
      tolerations:
      - operator: Exists
      volumes:
      - hostPath:
          path: /lib/modules
        name: modules
      - hostPath:
          path: /run/xtables.lock
          type: FileOrCreate
        name: xtables-lock
