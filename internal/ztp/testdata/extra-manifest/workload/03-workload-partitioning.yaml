kind: Pinning
metadata: {name: pin-$mcp}
runtime: $crio
kubelet: $k8s
