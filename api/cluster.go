// Package api holds the kinds that users write: their types, defaults,
// validation and schema. Field comments become the schema's descriptions.
package api

import "net/netip"

// Version is the apiVersion of every kind.
const Version = "kubestead/v1"

// KindCluster is the kind of a Cluster.
const KindCluster = "Cluster"

// Cluster is a Kubernetes cluster and the cloud resources under it.
type Cluster struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   Metadata `json:"metadata"`
	Spec       Spec     `json:"spec"`
}

// Metadata identifies a cluster.
type Metadata struct {
	// Name is unique within the project, and starts the name of every node.
	Name string `json:"name"`
}

// Spec is the cluster that is wanted.
type Spec struct {
	Kubernetes Kubernetes `json:"kubernetes,omitzero"`
	Network    Network    `json:"network,omitzero"`
	API        API        `json:"api,omitzero"`
	// Ingress balances ports 80 and 443 like the API. It is off without this section.
	Ingress             *Ingress            `json:"ingress,omitempty"`
	ServiceLoadBalancer ServiceLoadBalancer `json:"serviceLoadBalancer,omitzero"`
	// CloudProvider is fixed at creation. Default: openstack where the control plane is servers, else none.
	CloudProvider CloudProvider `json:"cloudProvider,omitempty"`
	OpenStack     OpenStack     `json:"openstack,omitzero"`
	SSH           SSH           `json:"ssh,omitzero"`
	ControlPlane  Machines      `json:"controlPlane"`
	// Pools are the workers. With none, pods run on the control plane.
	Pools []Pool `json:"pools,omitempty"`
	Proxy Proxy  `json:"proxy,omitzero"`
	// Registries are mirrors and logins for images.
	Registries []Registry `json:"registries,omitempty"`
	// TrustBundle is more CA certificates, in PEM, for every node to trust.
	TrustBundle string    `json:"trustBundle,omitempty"`
	Artifacts   Artifacts `json:"artifacts,omitzero"`
	Addons      Addons    `json:"addons,omitzero"`
}

// Kubernetes chooses the release and tunes its programs.
type Kubernetes struct {
	// Version is a minor such as 1.34, or a release such as 1.34.3. Left out, it is the
	// running cluster's, else the bundle's, else the newest supported.
	Version   string    `json:"version,omitempty"`
	APIServer APIServer `json:"apiServer,omitzero"`
	Kubelet   Kubelet   `json:"kubelet,omitzero"`
}

// APIServer tunes kube-apiserver.
type APIServer struct {
	// ExtraSANs are more names and addresses for the serving certificate.
	ExtraSANs []string `json:"extraSANs,omitempty"`
	// ExtraArgs are flags, without their dashes.
	ExtraArgs map[string]string `json:"extraArgs,omitempty"`
	OIDC      *OIDC             `json:"oidc,omitempty"`
}

// OIDC lets people log in with the ID tokens of an OpenID Connect provider.
type OIDC struct {
	// IssuerURL starts with https.
	IssuerURL string `json:"issuerURL"`
	ClientID  string `json:"clientID"`
	// UsernameClaim defaults to sub.
	UsernameClaim  string `json:"usernameClaim,omitempty"`
	UsernamePrefix string `json:"usernamePrefix,omitempty"`
	GroupsClaim    string `json:"groupsClaim,omitempty"`
	GroupsPrefix   string `json:"groupsPrefix,omitempty"`
	// CA is the issuer's, in PEM. Default: those that the node trusts.
	CA string `json:"ca,omitempty"`
}

// Kubelet tunes every kubelet.
type Kubelet struct {
	// MaxPods is the most pods that one node runs. Default: 110.
	MaxPods int `json:"maxPods,omitempty"`
	// ExtraArgs are flags, without their dashes.
	ExtraArgs map[string]string `json:"extraArgs,omitempty"`
}

// Network holds the address ranges, which are fixed at creation. Each list has
// one entry, or one of each family for dual stack, the primary family first.
type Network struct {
	// Machines are the ranges of the nodes. Default: those of openstack.subnets, else 10.0.0.0/16; none on hosts.
	Machines []netip.Prefix `json:"machines,omitempty"`
	// Pods are the ranges of the pods. Default: 10.244.0.0/16 and fd00:10:244::/56.
	Pods []netip.Prefix `json:"pods,omitempty"`
	// Services are the ranges of the Services. Default: 10.96.0.0/16 and fd00:10:96::/112.
	Services []netip.Prefix `json:"services,omitempty"`
	// NodePrefix is the length of each node's part of the IPv4 pod range. Default: 24. IPv6 parts are /64.
	NodePrefix int `json:"nodePrefix,omitempty"`
	// Plugin is the pod network. Default: flannel.
	Plugin Plugin `json:"plugin,omitempty"`
	// MTU is that of the network between the nodes. Default: the cloud's. Pods get less, for VXLAN.
	MTU int `json:"mtu,omitempty"`
}

// Plugin is a pod network.
type Plugin string

// The pod networks.
const (
	PluginFlannel Plugin = "flannel"
	PluginNone    Plugin = "none"
)

// API is the stable endpoint of the Kubernetes API.
type API struct {
	// LoadBalancer is fixed at creation. Default: octavia where the cloud has it, else vip. On hosts: vip with
	// addresses, external with only hostname, and with neither the one control plane's own address.
	LoadBalancer LoadBalancer `json:"loadBalancer,omitempty"`
	// Addresses are the endpoint's, one for each family. Default: chosen by the cloud.
	Addresses []netip.Addr `json:"addresses,omitempty"`
	// Hostname is a DNS name of yours for the endpoint, used in kubeconfigs.
	Hostname string `json:"hostname,omitempty"`
	// Port is the endpoint's. Default: 6443.
	Port int `json:"port,omitempty"`
	// BackendPort is the one that the API servers listen on. Default: 6443, or port behind a vip.
	BackendPort int `json:"backendPort,omitempty"`
	// FloatingIP is one of yours, which is attached and never deleted. Default: a new one.
	FloatingIP netip.Addr `json:"floatingIP,omitzero"`
	// AllowedCIDRs may reach the API, as the nodes always may. Default: everyone.
	AllowedCIDRs []netip.Prefix `json:"allowedCIDRs,omitempty"`
}

// LoadBalancer is what stands behind the endpoint's address.
type LoadBalancer string

// The kinds of balancer.
const (
	BalancerOctavia  LoadBalancer = "octavia"
	BalancerVIP      LoadBalancer = "vip"
	BalancerExternal LoadBalancer = "external"
)

// Ingress is the endpoint for ports 80 and 443.
type Ingress struct {
	// Addresses are the endpoint's, one for each family. Default: chosen by the cloud.
	Addresses []netip.Addr `json:"addresses,omitempty"`
	// FloatingIP is one of yours, which is attached and never deleted. Default: a new one.
	FloatingIP netip.Addr `json:"floatingIP,omitzero"`
	// Controller answers on the nodes' ports 80 and 443. With none, you install one. Default: traefik.
	Controller IngressController `json:"controller,omitempty"`
}

// IngressController is a program that serves Ingresses.
type IngressController string

// The ingress controllers.
const (
	IngressTraefik IngressController = "traefik"
	IngressNone    IngressController = "none"
)

// CloudProvider says who tells Kubernetes about the cloud.
type CloudProvider string

// The cloud providers.
const (
	// ProviderOpenStack installs OpenStack's cloud controller and Cinder CSI.
	ProviderOpenStack CloudProvider = "openstack"
	// ProviderExternal sets the kubelet's flag, so nodes stay tainted until the user's controller runs.
	ProviderExternal CloudProvider = "external"
	ProviderNone     CloudProvider = "none"
)

// OpenStack says where the cluster lives. Cloud objects are given by name or ID.
type OpenStack struct {
	// Cloud is an entry of clouds.yaml. Default: OS_CLOUD, else the variables of an openrc file.
	Cloud string `json:"cloud,omitempty"`
	// Region overrides the login's.
	Region string `json:"region,omitempty"`
	// ProjectID guards against mistakes: a login to another project is refused.
	ProjectID string `json:"projectID,omitempty"`
	// ClusterCloud is the entry of clouds.yaml that goes into the cluster. Default: a new application credential.
	ClusterCloud string `json:"clusterCloud,omitempty"`
	// CloudConfig is laid over the cloud controller's and Cinder's cloud.conf: section, key, and one value or several.
	CloudConfig map[string]map[string][]string `json:"cloudConfig,omitempty"`
	// Image is that of every pool that names none.
	Image string `json:"image,omitempty"`
	// ExternalNetwork gives the router its gateway, and the floating IPs.
	ExternalNetwork string `json:"externalNetwork,omitempty"`
	// Subnets are existing ones to use, one for each family. Default: a network of the cluster's own.
	Subnets []string `json:"subnets,omitempty"`
	// DNSServers are those of the cluster's own subnets. Default: the cloud's.
	DNSServers []netip.Addr `json:"dnsServers,omitempty"`
}

// SSH says how nodes are reached.
type SSH struct {
	// User is root, or has sudo without a password. On servers cloud-init makes it, and it defaults to
	// kubestead. On hosts it defaults to that of ~/.ssh/config, else to root.
	User string `json:"user,omitempty"`
	// Port is the one that the image's sshd listens on. Default: 22, or on hosts that of ~/.ssh/config.
	Port int `json:"port,omitempty"`
	// PrivateKey is a file. Default: KUBESTEAD_SSH_KEY, else the agent and the usual files.
	PrivateKey string `json:"privateKey,omitempty"`
	// AuthorizedKeys may log in. Left out, your own key is authorised and none is ever removed.
	AuthorizedKeys []string `json:"authorizedKeys,omitempty"`
	// Access defaults to jumpHost if there is one, floatingIP with an external network, else direct.
	Access Access `json:"access,omitempty"`
	// JumpHost is [user@]host[:port], verified against known_hosts.
	JumpHost string `json:"jumpHost,omitempty"`
	// AllowedCIDRs may reach SSH. Default: everyone.
	AllowedCIDRs []netip.Prefix `json:"allowedCIDRs,omitempty"`
}

// Access is a way to reach the nodes.
type Access string

// The ways to reach the nodes.
const (
	AccessFloatingIP Access = "floatingIP"
	AccessDirect     Access = "direct"
	AccessJumpHost   Access = "jumpHost"
)

// Artifacts says where programs and images come from. Default: the upstream releases.
type Artifacts struct {
	// Bundle is an archive made by `kubestead bundle`, for an air gap. Default: KUBESTEAD_BUNDLE.
	Bundle string `json:"bundle,omitempty"`
	// BaseURL is a mirror that holds https://HOST/PATH as baseURL/HOST/PATH.
	BaseURL string `json:"baseURL,omitempty"`
	// ImageRepository is a mirror that holds every image under its last name.
	ImageRepository string `json:"imageRepository,omitempty"`
}
