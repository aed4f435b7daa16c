"""The options that all modules of kubestead.cloud take. Ansible reads these only from Python."""


class ModuleDocFragment:
    DOCUMENTATION: str = r"""
options:
  state:
    description: Whether the resource should exist.
    type: str
    choices: [present, absent]
    default: present
  allow_disruption:
    description:
      - Lets the task shrink or upgrade a cluster. Without it, such a task fails and changes nothing.
      - It is not needed for O(state=absent).
    type: bool
    default: false
  cloud:
    description:
      - The name of an entry of C(clouds.yaml), or a whole entry as a dictionary.
      - A dictionary excludes the other connection options.
      - Left out, the login is that of E(OS_CLOUD), or of the variables of an openrc file.
    type: raw
  auth:
    description:
      - The keys under C(auth) in C(clouds.yaml), laid over those of O(cloud).
      - For Open Telekom Cloud these may be C(ak), C(sk) and C(security_token) in place of a user.
    type: dict
  auth_type:
    description:
      - One of C(password), C(token), C(v3applicationcredential) and C(aksk).
      - Left out, it follows from the keys of O(auth).
    type: str
  region_name:
    description: The region.
    type: str
  validate_certs:
    description: Whether TLS certificates are verified. They are, unless this or C(clouds.yaml) says otherwise.
    type: bool
    aliases: [verify]
  ca_cert:
    description: A file with the CA certificates of the cloud.
    type: str
    aliases: [cacert]
  client_cert:
    description: A file with a client certificate.
    type: str
    aliases: [cert]
  client_key:
    description: A file with the key of O(client_cert).
    type: str
    aliases: [key]
  interface:
    description: Which endpoints of the catalog are used.
    type: str
    choices: [public, internal, admin]
    default: public
    aliases: [endpoint_type]
  api_timeout:
    description: The longest that one call takes, in seconds. It is never more than 120.
    type: int
  wait:
    description: Whether the task goes on until the service has finished.
    type: bool
    default: true
  timeout:
    description: The longest that each wait takes, in seconds. The service goes on after it.
    type: int
    default: 180
  sdk_log_path:
    description: A file to which the task adds its log. The log has no header and no body of any call.
    type: str
  sdk_log_level:
    description: How much goes to O(sdk_log_path). V(INFO) adds the steps, and V(DEBUG) each call.
    type: str
    choices: [ERROR, WARN, INFO, DEBUG]
    default: INFO
attributes:
  check_mode:
    description: Reports what a run would change, and fails where a run would be refused.
    support: full
  diff_mode:
    description: Shows the resource before and after.
    support: full
requirements:
  - The kubestead program on the host that runs the task, on E(PATH) or named by E(KUBESTEAD_BINARY)
"""
