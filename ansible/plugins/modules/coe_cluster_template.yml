DOCUMENTATION:
  module: coe_cluster_template
  short_description: Create, update and delete a cluster template in OpenStack Magnum
  description:
    - Takes the parameters of C(openstack.cloud.coe_cluster_template), and returns its values.
    - A difference is patched. Magnum refuses that while clusters use the template, and the failure names them.
    - A parameter that is left out has its default at creation, and never changes a template that exists.
  author: The kubestead project
  extends_documentation_fragment: kubestead.cloud.common
  options:
    name:
      description: The name or ID of the template. A name that several templates have is an error.
      type: str
      required: true
    coe:
      description: The orchestration engine. Required for O(state=present).
      type: str
      choices: [kubernetes, swarm, mesos]
    image_id: {type: str, description: The name or ID of an image that has C(os_distro). Required for O(state=present).}
    flavor_id: {type: str, description: The name or ID of the flavor of the workers.}
    master_flavor_id: {type: str, description: The name or ID of the flavor of the control plane.}
    keypair_id: {type: str, description: The name of a key pair.}
    external_network_id: {type: str, description: The name or ID of the network that has the floating IPs.}
    fixed_network: {type: str, description: The name or ID of an existing network for the nodes.}
    fixed_subnet: {type: str, description: The name or ID of an existing subnet for the nodes.}
    dns_nameserver: {type: str, description: One address or a comma-separated list.}
    network_driver: {type: str, description: The pod network., choices: [flannel, calico, cilium, docker]}
    volume_driver: {type: str, description: The provider of persistent volumes., choices: [cinder, rexray]}
    docker_storage_driver: {type: str, description: How images are kept., choices: [devicemapper, overlay, overlay2]}
    docker_volume_size: {type: int, description: The gigabytes of each node's volume for images.}
    server_type: {type: str, description: Virtual machines or bare metal., choices: [vm, bm]}
    http_proxy: {type: str, description: The proxy for HTTP. A password in it is masked in the result.}
    https_proxy: {type: str, description: The proxy for HTTPS. A password in it is masked in the result.}
    no_proxy: {type: str, description: A comma-separated list of what is reached directly.}
    insecure_registry: {type: str, description: A registry that is used without TLS.}
    labels:
      description:
        - The settings of Magnum's driver, as a dictionary or as C(key:value,key:value).
        - They are the whole set, so a label that is not here is removed.
      type: raw
    is_floating_ip_enabled: {type: bool, description: Gives each node a floating IP., default: true, aliases: [floating_ip_enabled]}
    is_master_lb_enabled: {type: bool, description: Puts a balancer before the API servers., default: false, aliases: [master_lb_enabled]}
    is_public: {type: bool, description: Shows the template to all projects., aliases: [public]}
    is_registry_enabled: {type: bool, description: Runs a registry in each cluster., aliases: [registry_enabled]}
    is_tls_disabled: {type: bool, description: Serves the Kubernetes API in the clear., aliases: [tls_disabled]}

EXAMPLES: |
  - name: Keep a template for Kubernetes 1.34
    kubestead.cloud.coe_cluster_template:
      cloud: prod
      name: k8s-1.34
      coe: kubernetes
      image_id: ubuntu-24.04-kube-v1.34
      external_network_id: public
      master_lb_enabled: true
      labels:
        kube_tag: v1.34.3

RETURN:
  cluster_template:
    description: The template under the names of openstacksdk. In check mode it is as planned, and a new one has no ID.
    returned: when O(state=present)
    type: dict
    sample: {id: 3f1c2a9e-7b55-4c1d-9a40-6d2f8e5b7c11, name: k8s-1.34, coe: kubernetes, is_public: false}
  changes:
    description: The lines of the plan, as in C(kubestead plan -o json).
    returned: when changed
    type: list
    elements: dict
