DOCUMENTATION:
  module: cce_cluster_node
  short_description: Add, scale and remove nodes of a cluster in Open Telekom Cloud's CCE
  description:
    - Takes the parameters of C(opentelekomcloud.cloud.cce_cluster_node), in its present form and in that before 0.9.0.
    - CCE cannot change a node, so a difference in any parameter but O(count) is an error.
    - A parameter that is left out has its default at creation, and never changes nodes that exist.
  notes:
    - A node takes longer to build than the default O(timeout).
    - This module has run against a simulator of CCE only.
  author: The kubestead project
  extends_documentation_fragment: kubestead.cloud.common
  options:
    name:
      description: The name of the first node. The others have it with a suffix, as in C(web-2-4b5e).
      type: str
      required: true
    cluster: {type: str, description: The name or ID of the cluster., required: true}
    count: {type: int, description: The number of nodes. To lower it takes O(allow_disruption=true)., default: 1}
    availability_zone: {type: str, description: The zone. Required for O(state=present).}
    flavor: {type: str, description: The flavor. Required for O(state=present).}
    ssh_key: {type: str, description: The name of a key pair. Required for O(state=present)., aliases: [keypair]}
    network: {type: str, description: The name or ID of the network. The default is that of the cluster.}
    os: {type: str, description: The operating system.}
    node_image_id: {type: str, description: An image of your own in place of O(os).}
    root_volume_size: {type: int, description: The gigabytes of the root volume., default: 40}
    root_volume_type: {type: str, description: The type of the root volume., choices: [SATA, SAS, SSD, GPSSD, ESSD], default: SATA}
    data_volumes:
      description:
        - Required for O(state=present).
        - Each has C(volumetype) and C(size), and perhaps C(encrypted) and C(cmk_id).
        - 'The older form C(SATA: 150) works too.'
      type: list
      elements: dict
    lvm_config: {type: str, description: How the first data volume is divided.}
    floating_ip: {type: str, description: The address or ID of a floating IP of yours. It takes a O(count) of 1.}
    max_pods: {type: int, description: The most pods on one node.}
    preinstall_script: {type: str, description: A script in base64 that runs before Kubernetes is installed.}
    postinstall_script: {type: str, description: A script in base64 that runs after Kubernetes is installed.}
    ecs_group: {type: str, description: The ID of a server group.}
    fault_domain: {type: str, description: A fault domain of O(ecs_group).}
    dedicated_host: {type: str, description: The name or ID of a dedicated host.}
    offload_node: {type: bool, description: Marks a node of a CCE Turbo cluster.}
    tags: {type: list, elements: dict, description: The tags of the servers. Each has C(key) and C(value).}
    k8s_tags: {type: dict, description: The labels of the Kubernetes Nodes.}
    labels: {type: dict, description: Labels of CCE's own. They do not reach Kubernetes.}
    annotations: {type: dict, description: Annotations of CCE's own. They do not reach Kubernetes.}
    sdk_log_level: {default: WARN}

EXAMPLES: |
  - name: Keep three nodes for the web shop
    kubestead.cloud.cce_cluster_node:
      cloud: otc
      cluster: shop
      name: web
      count: 3
      availability_zone: eu-de-01
      flavor: s3.xlarge.2
      ssh_key: ops
      root_volume_type: SAS
      data_volumes:
        - {volumetype: SSD, size: 100}
      k8s_tags: {tier: web}
      timeout: 1200

  - name: Remove all three
    kubestead.cloud.cce_cluster_node:
      cloud: otc
      cluster: shop
      name: web
      state: absent

RETURN:
  id: {type: str, description: The ID of the first node., returned: when there is one}
  cce_cluster_node:
    description: The first node under the names of otcextensions. In check mode a new one is as planned, and has no ID.
    returned: when there is one
    type: dict
    sample: {name: web, spec: {availability_zone: eu-de-01}, status: {status: Active, private_ip: 192.168.0.11}}
  cce_cluster_nodes: {type: list, elements: dict, description: All the nodes., returned: when O(state=present)}
  changes: {type: list, elements: dict, description: One line of the plan for each node that comes or goes., returned: when changed}
