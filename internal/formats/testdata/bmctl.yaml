# Every field that the importer uses. Values with SECRET must never be printed in a note.
sshPrivateKeyPath: keys/id
registryMirrors:
  - endpoint: https://mirror.example.com:5000/v2/team
    hosts: [docker.io, quay.io]
    caCertPath: mirror.crt
    pullCredentialConfigPath: docker.json
---
apiVersion: v1
kind: Secret
stringData: {token: SECRET}
---
apiVersion: baremetal.cluster.gke.io/v1
kind: Cluster
metadata:
  name: full
  namespace: cluster-full
  annotations:
    baremetal.cluster.gke.io/external-cloud-provider: "false"
spec:
  type: hybrid
  controlPlane:
    apiServerCertExtraSANs: [api.example.com]
    nodePoolSpec:
      clusterName: full
      labels: {tier: control}
      nodes:
        - {address: 192.0.2.11, k8sIP: 198.51.100.11, providerID: "rack://11"}
  clusterNetwork:
    bundledIngress: true
    pods: {cidrBlocks: [10.32.0.0/16]}
    services: {cidrBlocks: [10.33.0.0/20]}
  loadBalancer:
    mode: bundled
    type: layer2
    ports: {controlPlaneLBPort: 8443}
    vips: {controlPlaneVIP: 192.0.2.100, ingressVIP: 192.0.2.101}
    addressPools:
      - {name: shop, addresses: [192.0.2.101-192.0.2.120], avoidBuggyIPs: true, manualAssign: true}
    nodePoolSpec:
      nodes:
        - address: 192.0.2.11
        - address: 192.0.2.15
  nodeAccess: {loginUser: ops}
  nodeConfig:
    podDensity: {maxPodsPerNode: 64}
  proxy:
    url: http://ann:SECRET@proxy.example.com:3128
    noProxy: "example.com, 192.0.2.0/24"
  maintenanceBlocks:
    cidrBlocks: [192.0.2.22-192.0.2.23]
  authentication:
    oidc:
      issuerURL: https://login.example.com
      clientID: kube
      clientSecret: SECRET
      username: email
      usernamePrefix: "user:"
      group: teams
      groupPrefix: "team:"
  future: {password: SECRET}
---
apiVersion: baremetal.cluster.gke.io/v1
kind: NodePool
metadata: {name: big, namespace: cluster-full}
spec:
  clusterName: full
  labels: {gpu: "true", example.com/release: "1.30"}
  taints:
    - {key: gpu, value: "true", effect: NoSchedule}
  upgradeStrategy:
    parallelUpgrade: {concurrentNodes: 2, minimumAvailableNodes: 2}
  nodes:
    - address: 192.0.2.21
    - address: 192.0.2.22
    - address: 192.0.2.23
    - address: 192.0.2.24
