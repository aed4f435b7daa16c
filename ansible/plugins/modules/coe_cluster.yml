DOCUMENTATION:
  module: coe_cluster
  short_description: Create, resize, upgrade and delete a cluster in OpenStack Magnum
  description:
    - Takes the parameters of C(openstack.cloud.coe_cluster), and returns its values.
    - Another count resizes the cluster, and another template upgrades it. Any other difference is an error.
    - A parameter that is left out never changes a cluster that exists.
  notes:
    - A cluster takes longer to build than the default O(timeout).
    - This module has run against a simulator of Magnum only.
  author: The kubestead project
  extends_documentation_fragment: kubestead.cloud.common
  options:
    name:
      description: The name or ID of the cluster. A name that several clusters have is an error.
      type: str
      required: true
    cluster_template_id:
      description:
        - The name or ID of a template. Required for O(state=present).
        - To change it takes O(allow_disruption=true).
      type: str
    node_count: {type: int, description: The size of the default group of workers. To lower it takes O(allow_disruption=true).}
    master_count: {type: int, description: The size of the control plane. Only some drivers can change it.}
    flavor_id: {type: str, description: The flavor of the workers in place of the template's.}
    master_flavor_id: {type: str, description: The flavor of the control plane in place of the template's.}
    keypair: {type: str, description: A key pair in place of the template's.}
    discovery_url: {type: str, description: Where the members of etcd find each other.}
    labels: {type: raw, description: "Labels in place of all the template's, as a dictionary or as C(key:value,key:value)."}
    is_floating_ip_enabled: {type: bool, description: Gives each node a floating IP., aliases: [floating_ip_enabled]}

EXAMPLES: |
  - name: Upgrade the cluster, and keep five workers
    kubestead.cloud.coe_cluster:
      cloud: prod
      name: shop
      cluster_template_id: k8s-1.34
      master_count: 3
      node_count: 5
      allow_disruption: true
      timeout: 3600

RETURN:
  cluster:
    description: The cluster under the names of openstacksdk. In check mode it is as planned, and a new one has no ID.
    returned: when O(state=present)
    type: dict
    sample: {name: shop, status: UPDATE_COMPLETE, node_count: 5, api_address: "https://192.0.2.10:6443"}
  changes:
    description: The creation, upgrade, resize or deletion, as in C(kubestead plan -o json).
    returned: when changed
    type: list
    elements: dict
