DOCUMENTATION:
  module: cluster
  short_description: Apply or destroy a kubestead Cluster
  description:
    - Does what C(kubestead apply) or C(kubestead destroy) does, for any file that they read as a cluster.
    - A plan that restarts, drains or deletes a node takes O(allow_disruption=true).
    - O(cloud) and O(region_name) are stronger than the file's.
  author: The kubestead project
  extends_documentation_fragment: kubestead.cloud.common
  options:
    src: {type: str, description: The cluster's file on the host that runs the task.}
    definition: {type: raw, description: The content of such a file as a dictionary or as text.}
    patch: {type: str, description: A file with a partial Cluster to lay over it.}
    name:
      description:
        - Picks one of several clusters in the file.
        - With O(state=absent) it needs no file.
      type: str
    until: {type: str, description: Stops when the cloud's resources are ready., choices: [infrastructure]}
    refresh: {type: bool, description: Gives new servers the image that its name means now., default: false}
    delete_volumes: {type: bool, description: Lets O(state=absent) delete the volumes of the cluster's claims too., default: false}
    accept_new_host_keys:
      description: Adds hosts that are not in C(known_hosts) to it. Check mode does not, and so cannot look at them.
      type: bool
      default: false
    kubeconfig:
      description:
        - A kubeconfig file to add the cluster to. Each run renews its certificate, for 30 days.
        - The kubeconfig itself is never returned.
      type: str
    wait: {description: The module always waits.}
    timeout: {description: The longest that the whole task takes in seconds. The default is no limit., default: null}
    interface: {description: Which endpoints of the catalog are used. The default is that of the login., default: null}

EXAMPLES: |
  - name: Keep the cluster as its file says
    kubestead.cloud.cluster:
      src: /etc/kubestead/shop.yaml
      kubeconfig: /etc/kubestead/shop.kubeconfig

  - name: Destroy it
    kubestead.cloud.cluster:
      cloud: prod
      name: shop
      state: absent

RETURN:
  cluster:
    description: The name, version, endpoints and nodes, as in C(kubestead apply -o json).
    returned: when O(state=present), unless check mode found changes
    type: dict
  changes: {type: list, elements: dict, description: The lines of the plan., returned: when changed}
