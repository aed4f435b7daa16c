# What the pod network and the policy controller may do.
{apiVersion: v1, kind: ServiceAccount, metadata: {name: flannel, namespace: kube-system}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: network-policy, namespace: kube-system}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: pod-network}
rules:
  - {apiGroups: [""], resources: [nodes, namespaces, pods, services, endpoints], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [networking.k8s.io, discovery.k8s.io], resources: [networkpolicies, endpointslices], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: pod-network}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pod-network}
subjects:
  - {kind: ServiceAccount, name: flannel, namespace: kube-system}
  - {kind: ServiceAccount, name: network-policy, namespace: kube-system}
