---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cloud-controller
  namespace: kube-system
spec:
  replicas: 1
  selector:
    matchLabels:
      k8s-app: cloud-controller
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      annotations:
        kubestead/settings: aeb37c4782c71f2c76cd3820
      labels:
        k8s-app: cloud-controller
    spec:
      containers:
      - command:
        - /bin/openstack-cloud-controller-manager
        - --cloud-provider=openstack
        - --cloud-config=/etc/cloud/cloud.conf
        - --cluster-name=demo-uid
        - --use-service-account-credentials=false
        - --bind-address=127.0.0.1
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
        image: registry.test/mirror/openstack-cloud-controller-manager:v1.34.1
        livenessProbe:
          failureThreshold: 8
          httpGet:
            host: 127.0.0.1
            path: /healthz
            port: health
            scheme: HTTPS
          timeoutSeconds: 15
        name: controller
        ports:
        - containerPort: 10258
          name: health
        resources:
          requests:
            cpu: 100m
            memory: 64Mi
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
            path: /healthz
            port: health
            scheme: HTTPS
          periodSeconds: 1
        volumeMounts:
        - mountPath: /etc/cloud
          name: cloud
          readOnly: true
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
      serviceAccountName: cloud-controller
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
      - name: cloud
        secret:
          secretName: cloud-config
