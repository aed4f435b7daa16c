apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  greeting: {{ .Values.greeting | quote }}
  dns: {{ (lookup "v1" "Service" "kube-system" "kube-dns").spec.clusterIP | quote }}
{{- if .Values.spare }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: spare
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: pre-upgrade}
spec:
  ttlSecondsAfterFinished: 0
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: registry.k8s.io/e2e-test-images/busybox:1.37.0-1
          command: [test, {{ .Values.greeting | quote }}, "!=", broken]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: announce
  annotations: {helm.sh/hook: "post-install,post-upgrade"}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: announce
          image: registry.k8s.io/e2e-test-images/busybox:1.37.0-1
          command: [echo, {{ printf "%s, upgrade: %t" .Values.greeting .Release.IsUpgrade | quote }}]
