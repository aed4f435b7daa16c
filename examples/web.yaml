# A page served by a pod: `kubectl apply -f examples/web.yaml`. The image is in every bundle.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 3
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels: {app: web}
      containers:
        - name: web
          image: registry.k8s.io/e2e-test-images/busybox:1.37.0-1
          command:
            - sh
            - -c
            - echo "Hello from the pod $HOSTNAME" >/www/index.html; echo serving; exec httpd -f -p 8080 -h /www
          readinessProbe:
            httpGet: {port: 8080}
            periodSeconds: 1
          volumeMounts:
            - {name: www, mountPath: /www}
      volumes:
        - name: www
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  ipFamilyPolicy: PreferDualStack
  selector: {app: web}
  ports:
    - port: 8080
