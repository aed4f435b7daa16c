# A Magnum cluster template and a cluster, as the parameters of Ansible's two modules. The names are the sandbox's.
name: standard
coe: kubernetes
image_id: debian-12-kube
external_network_id: public
flavor_id: m1.large
master_flavor_id: m1.xlarge
master_lb_enabled: true
network_driver: calico
labels:
  kube_tag: v1.34.3
  availability_zone: az1
  octavia_provider: amphora
  kube_dashboard_enabled: false
---
name: batch
cluster_template_id: standard
master_count: 3
node_count: 2
