---
apiVersion: v1
data:
  net-conf.json: '{"EnableIPv4":true,"EnableIPv6":true,"Network":"10.244.0.0/16","IPv6Network":"fd00:10:244::/56","Backend":{"Type":"vxlan","MTU":1430}}'
  run.sh: |
    sh -e /etc/kube-flannel/write-cni-config.sh &
    IFS=,
    for address in $NODE_IPS; do
      case $address in *:*) v6=$address ;; *) v4=$address ;; esac
    done
    exec /opt/bin/flanneld --ip-masq --kube-subnet-mgr --iface="${v4:-$v6}" ${v6:+--public-ipv6="$v6"}
  write-cni-config.sh: |
    until [ -s /run/flannel/subnet.env ]; do sleep 0.05; done
    . /run/flannel/subnet.env
    ranges=
    add() { ranges="${ranges:+$ranges, }[{\"subnet\": \"$1\"}]"; }
    if [ -n "$FLANNEL_SUBNET" ]; then
      first=${FLANNEL_SUBNET%/*}
      add "${first%.*}.$((${first##*.} - 1))/${FLANNEL_SUBNET#*/}"
    fi
    if [ -n "$FLANNEL_IPV6_SUBNET" ]; then
      add "${FLANNEL_IPV6_SUBNET%1/*}/${FLANNEL_IPV6_SUBNET#*/}"
    fi
    cat >/etc/cni/net.d/.flannel.new <<EOF
    {"cniVersion": "1.0.0", "name": "flannel", "plugins": [
      {"type": "bridge", "bridge": "cni0", "mtu": $FLANNEL_MTU, "isDefaultGateway": true, "hairpinMode": true,
       "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam", "ranges": [$ranges]}},
      {"type": "portmap", "capabilities": {"portMappings": true}}
    ]}
    EOF
    mv /etc/cni/net.d/.flannel.new /etc/cni/net.d/10-flannel.conflist
kind: ConfigMap
metadata:
  name: flannel
  namespace: kube-system
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: flannel
  namespace: kube-system
spec:
  selector:
    matchLabels:
      k8s-app: flannel
  template:
    metadata:
      annotations:
        kubestead/settings: 1b329a2a22d7aaa838bb4235
      labels:
        k8s-app: flannel
    spec:
      containers:
      - command:
        - sh
        - /etc/kube-flannel/run.sh
        env:
        - name: KUBERNETES_SERVICE_HOST
          value: 10.0.0.5
        - name: KUBERNETES_SERVICE_PORT
          value: "6443"
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: NODE_IPS
          valueFrom:
            fieldRef:
              fieldPath: status.hostIPs
        image: registry.test/mirror/flannel:v0.29.0
        name: flannel
        resources:
          requests:
            cpu: 100m
            memory: 50Mi
        securityContext:
          capabilities:
            add:
            - NET_ADMIN
            - NET_RAW
        startupProbe:
          exec:
            command:
            - sh
            - -c
            - until test -s /run/flannel/subnet.env; do sleep 0.05; done
          failureThreshold: 120
          periodSeconds: 1
          timeoutSeconds: 5
        volumeMounts:
        - mountPath: /etc/kube-flannel
          name: config
        - mountPath: /etc/cni/net.d
          name: cni
        - mountPath: /run/xtables.lock
          name: xtables-lock
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      serviceAccountName: flannel
      tolerations:
      - operator: Exists
      volumes:
      - configMap:
          name: flannel
        name: config
      - hostPath:
          path: /etc/cni/net.d
          type: DirectoryOrCreate
        name: cni
      - hostPath:
          path: /run/xtables.lock
          type: FileOrCreate
        name: xtables-lock
