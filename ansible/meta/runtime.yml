requires_ansible: ">=2.14.0"

action_groups:
  cloud: &all [coe_cluster_template, coe_cluster, cce_cluster_node, cluster]
  # A play keeps the name of the group that it has.
  openstack: *all
  otc: *all

plugin_routing:
  modules:
    coe_cluster_template: &run {action_plugin: kubestead.cloud.run}
    coe_cluster: *run
    cce_cluster_node: *run
    cluster: *run
