---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: traefik
  namespace: traefik
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: traefik
  template:
    metadata:
      labels:
        app.kubernetes.io/name: traefik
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
        - --providers.kubernetesingress.ingressendpoint.ip=203.0.113.6
        image: registry.test/mirror/traefik:v3.6.12
        livenessProbe:
          httpGet:
            path: /ping
            port: 10254
          timeoutSeconds: 5
        name: traefik
        ports:
        - containerPort: 80
          hostPort: 80
          name: web
        - containerPort: 443
          hostPort: 443
          name: websecure
        resources:
          requests:
            cpu: 100m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            add:
            - NET_BIND_SERVICE
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 300
          httpGet:
            path: /ping
            port: 10254
          periodSeconds: 1
      nodeSelector:
        kubernetes.io/os: linux
        kubestead/machine: server
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
        sysctls:
        - name: net.ipv4.ip_unprivileged_port_start
          value: "0"
      serviceAccountName: traefik
      tolerations:
      - operator: Exists
