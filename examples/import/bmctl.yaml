# A file for Google's bmctl. `kubestead apply -f bmctl.yaml` builds upstream Kubernetes on these four machines.
sshPrivateKeyPath: ~/.ssh/id_ed25519
gcrKeyPath: keys/registry.json
---
apiVersion: baremetal.cluster.gke.io/v1
kind: Cluster
metadata:
  name: depot
  namespace: cluster-depot
spec:
  type: standalone
  anthosBareMetalVersion: 1.30.0
  controlPlane:
    nodePoolSpec:
      nodes:
        - address: 192.0.2.11
        - address: 192.0.2.12
        - address: 192.0.2.13
  clusterNetwork:
    pods:
      cidrBlocks: [10.32.0.0/16]
    services:
      cidrBlocks: [10.33.0.0/20]
  loadBalancer:
    mode: bundled
    ports:
      controlPlaneLBPort: 443
    vips:
      controlPlaneVIP: 192.0.2.100
      ingressVIP: 192.0.2.101
    addressPools:
      - name: shop
        addresses: [192.0.2.101-192.0.2.120]
  nodeAccess:
    loginUser: ops
  nodeConfig:
    podDensity:
      maxPodsPerNode: 200
---
apiVersion: baremetal.cluster.gke.io/v1
kind: NodePool
metadata:
  name: scanners
  namespace: cluster-depot
spec:
  clusterName: depot
  labels:
    example.com/line: north
  taints:
    - {key: example.com/scanner, value: attached, effect: PreferNoSchedule}
  nodes:
    - address: 192.0.2.21
