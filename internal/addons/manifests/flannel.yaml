{{ template "account" "flannel" }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: flannel, namespace: kube-system}
data:
  net-conf.json: {{ json (json .Network) }}
  # flanneld is told the node's own addresses, or it might pick a VIP.
  # The writer is no hook: a kubelet that restarts cuts one short, and one that waits keeps its pod from being replaced.
  run.sh: |
    sh -e /etc/kube-flannel/write-cni-config.sh &
    IFS=,
    for address in $NODE_IPS; do
      case $address in *:*) v6=$address ;; *) v4=$address ;; esac
    done
    exec /opt/bin/flanneld --ip-masq --kube-subnet-mgr --iface="${v4:-$v6}" ${v6:+--public-ipv6="$v6"}
  # The node turns Ready when this file appears, which is once flanneld has its
  # subnet. flanneld names the subnet's first address; host-local wants the one before.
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
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: flannel
  namespace: kube-system
spec:
  selector:
    matchLabels: {k8s-app: flannel}
  template:
    metadata:
      labels: {k8s-app: flannel}
      annotations: {"kubestead/settings": {{ digest . }}}
    spec:
      hostNetwork: true
      nodeSelector: {kubernetes.io/os: linux}
      priorityClassName: system-node-critical
      serviceAccountName: flannel
      tolerations:
        - operator: Exists
      containers:
        - name: flannel
          image: {{ json .Image }}
          command: [sh, /etc/kube-flannel/run.sh]
          # It waits, since the kubelet takes a second longer to act on a success that follows a failure.
          startupProbe:
            exec: {command: [sh, -c, "until test -s /run/flannel/subnet.env; do sleep 0.05; done"]}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          env:
            # Through the endpoint, flannel need not wait for kube-proxy.
            {{ template "endpoint" .API }}
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: NODE_IPS
              valueFrom: {fieldRef: {fieldPath: status.hostIPs}}
          resources:
            requests: {cpu: 100m, memory: 50Mi}
          securityContext:
            capabilities: {add: [NET_ADMIN, NET_RAW]}
          volumeMounts:
            - {name: config, mountPath: /etc/kube-flannel}
            - {name: cni, mountPath: /etc/cni/net.d}
            - {name: xtables-lock, mountPath: /run/xtables.lock}
      volumes:
        - name: config
          configMap: {name: flannel}
        - name: cni
          hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}
        - name: xtables-lock
          hostPath: {path: /run/xtables.lock, type: FileOrCreate}
