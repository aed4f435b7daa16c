# The least that makes a pod network for one node, installed as Cilium or Calico would be.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: bridge, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: bridge}
  template:
    metadata:
      labels: {app: bridge}
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      containers:
        - name: install
          image: registry.k8s.io/e2e-test-images/busybox:1.37.0-1
          command: [sh, -c, 'echo "$CONFIG" >/cni/.new && mv /cni/.new /cni/10-bridge.conflist && exec sleep 1d']
          env:
            - name: CONFIG
              value: >-
                {"cniVersion": "1.0.0", "name": "bridge", "plugins": [{"type": "bridge", "isDefaultGateway": true,
                "ipMasq": true, "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}]}
          volumeMounts: [{name: cni, mountPath: /cni}]
      volumes:
        - name: cni
          hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}
