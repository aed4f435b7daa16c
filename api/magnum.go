package api

import "strings"

// The kinds of Magnum.
const (
	KindMagnumTemplate = "MagnumTemplate"
	KindMagnumCluster  = "MagnumCluster"
)

// MagnumTemplate is a cluster template in Magnum.
type MagnumTemplate struct {
	APIVersion string             `json:"apiVersion"`
	Kind       string             `json:"kind"`
	Metadata   ManagedMetadata    `json:"metadata"`
	Spec       MagnumTemplateSpec `json:"spec"`
}

// MagnumTemplateSpec is the template that is wanted. Empty text takes a field's value away.
type MagnumTemplateSpec struct {
	ManagedSpec
	// COE is required. Since 2023, Magnum has only kubernetes.
	COE COE `json:"coe,omitempty"`
	// ImageID is required: the name or ID of an image that has the property os_distro.
	ImageID string `json:"imageID,omitempty"`
	// FlavorID is the name or ID of the workers' flavor.
	FlavorID *string `json:"flavorID,omitempty"`
	// MasterFlavorID is the name or ID of the control plane's flavor.
	MasterFlavorID *string `json:"masterFlavorID,omitempty"`
	// KeypairID is the name of a key pair.
	KeypairID *string `json:"keypairID,omitempty"`
	// ExternalNetworkID is the name or ID of the network that has the floating IPs.
	ExternalNetworkID string `json:"externalNetworkID,omitempty"`
	// FixedNetwork is the name or ID of an existing network for the nodes.
	FixedNetwork *string `json:"fixedNetwork,omitempty"`
	// FixedSubnet is the name or ID of an existing subnet for the nodes.
	FixedSubnet *string `json:"fixedSubnet,omitempty"`
	// DNSNameserver is one address, or several with commas between them.
	DNSNameserver *string `json:"dnsNameserver,omitempty"`
	// NetworkDriver is the pod network. Default: the operator's, usually flannel.
	NetworkDriver NetworkDriver `json:"networkDriver,omitempty"`
	// VolumeDriver provides persistent volumes.
	VolumeDriver VolumeDriver `json:"volumeDriver,omitempty"`
	// DockerStorageDriver is that of the container runtime.
	DockerStorageDriver StorageDriver `json:"dockerStorageDriver,omitempty"`
	// DockerVolumeSize is the size of each node's volume for images, in GB.
	DockerVolumeSize *int `json:"dockerVolumeSize,omitempty"`
	// ServerType is virtual machines or bare metal. Default: vm.
	ServerType ServerType `json:"serverType,omitempty"`
	// HTTPProxy is the nodes' proxy for HTTP.
	HTTPProxy *string `json:"httpProxy,omitempty"`
	// HTTPSProxy is the nodes' proxy for HTTPS.
	HTTPSProxy *string `json:"httpsProxy,omitempty"`
	// NoProxy lists what the nodes reach directly, with commas between.
	NoProxy *string `json:"noProxy,omitempty"`
	// InsecureRegistry is a registry that the nodes use without TLS.
	InsecureRegistry *string `json:"insecureRegistry,omitempty"`
	// Labels configure Magnum's driver. They are the whole set: one that is not here is removed.
	Labels map[string]string `json:"labels,omitzero"`
	// IsFloatingIPEnabled gives each node a floating IP. Default: true.
	IsFloatingIPEnabled *bool `json:"isFloatingIPEnabled,omitempty"`
	// IsMasterLBEnabled puts a balancer before the API servers. Default: false.
	IsMasterLBEnabled *bool `json:"isMasterLBEnabled,omitempty"`
	// IsPublic shows the template to all projects, which takes an administrator. Default: false.
	IsPublic *bool `json:"isPublic,omitempty"`
	// IsRegistryEnabled runs a registry in each cluster. Default: false.
	IsRegistryEnabled *bool `json:"isRegistryEnabled,omitempty"`
	// IsTLSDisabled serves the Kubernetes API in the clear. Default: false.
	IsTLSDisabled *bool `json:"isTLSDisabled,omitempty"`
	// FloatingIPEnabled is another name for isFloatingIPEnabled.
	FloatingIPEnabled *bool `json:"floatingIPEnabled,omitempty"`
	// MasterLBEnabled is another name for isMasterLBEnabled.
	MasterLBEnabled *bool `json:"masterLBEnabled,omitempty"`
	// Public is another name for isPublic.
	Public *bool `json:"public,omitempty"`
	// RegistryEnabled is another name for isRegistryEnabled.
	RegistryEnabled *bool `json:"registryEnabled,omitempty"`
	// TLSDisabled is another name for isTLSDisabled.
	TLSDisabled *bool `json:"tlsDisabled,omitempty"`
}

// The choices of a template. Which of them a cloud takes depends on its release and its operator.
type (
	// COE is a container orchestration engine.
	COE string
	// NetworkDriver is a pod network of Magnum's.
	NetworkDriver string
	// VolumeDriver is a provider of persistent volumes.
	VolumeDriver string
	// StorageDriver is how a container runtime keeps images.
	StorageDriver string
	// ServerType is what nodes run on.
	ServerType string
)

// Values lists the engines.
func (COE) Values() []string { return []string{"kubernetes", "swarm", "mesos"} }

// Values lists the pod networks.
func (NetworkDriver) Values() []string { return []string{"flannel", "calico", "cilium", "docker"} }

// Values lists the providers.
func (VolumeDriver) Values() []string { return []string{"cinder", "rexray"} }

// Values lists the drivers.
func (StorageDriver) Values() []string { return []string{"devicemapper", "overlay", "overlay2"} }

// Values lists the types.
func (ServerType) Values() []string { return []string{"vm", "bm"} }

// ID implements Managed.
func (t *MagnumTemplate) ID() ManagedID { return t.Spec.id(KindMagnumTemplate, t.Metadata.Name) }

// Common implements Managed.
func (t *MagnumTemplate) Common() *ManagedSpec { return &t.Spec.ManagedSpec }

func (s *MagnumTemplateSpec) aliases() []alias {
	return []alias{
		{"floatingIPEnabled", "isFloatingIPEnabled", &s.FloatingIPEnabled, &s.IsFloatingIPEnabled},
		{"masterLBEnabled", "isMasterLBEnabled", &s.MasterLBEnabled, &s.IsMasterLBEnabled},
		{"public", "isPublic", &s.Public, &s.IsPublic},
		{"registryEnabled", "isRegistryEnabled", &s.RegistryEnabled, &s.IsRegistryEnabled},
		{"tlsDisabled", "isTLSDisabled", &s.TLSDisabled, &s.IsTLSDisabled},
	}
}

// Default implements Managed. Magnum's own defaults are left to Magnum.
func (t *MagnumTemplate) Default() {
	t.Spec.setDefaults()
	for _, a := range t.Spec.aliases() {
		a.fold()
	}
}

// Validate implements Managed.
func (t *MagnumTemplate) Validate() Problems {
	v, s := validateManaged(t, t.APIVersion, t.Kind), &t.Spec
	if s.State == Absent {
		return v.Problems
	}
	v.requiredOneOf("coe", s.COE)
	v.oneOf("networkDriver", s.NetworkDriver)
	v.oneOf("volumeDriver", s.VolumeDriver)
	v.oneOf("dockerStorageDriver", s.DockerStorageDriver)
	v.oneOf("serverType", s.ServerType)
	v.required("imageID", s.ImageID)
	v.texts(map[string]*string{
		"imageID": &s.ImageID, "externalNetworkID": &s.ExternalNetworkID, "flavorID": s.FlavorID, "masterFlavorID": s.MasterFlavorID,
		"keypairID": s.KeypairID, "fixedNetwork": s.FixedNetwork, "fixedSubnet": s.FixedSubnet, "dnsNameserver": s.DNSNameserver,
		"httpProxy": s.HTTPProxy, "httpsProxy": s.HTTPSProxy, "noProxy": s.NoProxy, "insecureRegistry": s.InsecureRegistry,
	})
	if servers := s.DNSNameserver; servers != nil && *servers != "" {
		for server := range strings.SplitSeq(*servers, ",") {
			if !isAddress(strings.TrimSpace(server)) {
				v.Add("dnsNameserver", "%.80q is not an IP address; put commas between several", server)
			}
		}
	}
	v.optionalBetween("dockerVolumeSize", s.DockerVolumeSize, 1, mostGigabytes)
	for _, a := range s.aliases() {
		a.check(v)
	}
	return v.Problems
}

const (
	mostGigabytes      = 1 << 20
	longestClusterName = 242
)

// MagnumCluster is a Kubernetes cluster that Magnum runs.
type MagnumCluster struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   ManagedMetadata   `json:"metadata"`
	Spec       MagnumClusterSpec `json:"spec"`
}

// MagnumClusterSpec is the cluster that is wanted. All but the template and the counts are fixed at creation.
type MagnumClusterSpec struct {
	ManagedSpec
	// ClusterTemplateID is required: the name or ID of a template. Another template is an upgrade.
	ClusterTemplateID string `json:"clusterTemplateID,omitempty"`
	// MasterCount is the size of the control plane, which only some drivers can change. Default: 1.
	MasterCount *int `json:"masterCount,omitempty"`
	// NodeCount is the size of the default group of workers. Default: 1.
	NodeCount *int `json:"nodeCount,omitempty"`
	// FlavorID is the name or ID of the workers' flavor. Default: the template's.
	FlavorID string `json:"flavorID,omitempty"`
	// MasterFlavorID is the name or ID of the control plane's flavor. Default: the template's.
	MasterFlavorID string `json:"masterFlavorID,omitempty"`
	// Keypair is the name of a key pair. Default: the template's.
	Keypair string `json:"keypair,omitempty"`
	// DiscoveryURL is where etcd's members find each other.
	DiscoveryURL string `json:"discoveryURL,omitempty"`
	// Labels take the place of all the template's.
	Labels map[string]string `json:"labels,omitempty"`
	// IsFloatingIPEnabled gives each node a floating IP. Default: the template's.
	IsFloatingIPEnabled *bool `json:"isFloatingIPEnabled,omitempty"`
	// FloatingIPEnabled is another name for isFloatingIPEnabled.
	FloatingIPEnabled *bool `json:"floatingIPEnabled,omitempty"`
}

// ID implements Managed.
func (c *MagnumCluster) ID() ManagedID { return c.Spec.id(KindMagnumCluster, c.Metadata.Name) }

// Common implements Managed.
func (c *MagnumCluster) Common() *ManagedSpec { return &c.Spec.ManagedSpec }

func (s *MagnumClusterSpec) alias() alias {
	return alias{"floatingIPEnabled", "isFloatingIPEnabled", &s.FloatingIPEnabled, &s.IsFloatingIPEnabled}
}

// Default implements Managed.
func (c *MagnumCluster) Default() {
	c.Spec.setDefaults()
	c.Spec.alias().fold()
}

// Validate implements Managed.
func (c *MagnumCluster) Validate() Problems {
	v, s := validateManaged(c, c.APIVersion, c.Kind), &c.Spec
	if s.State == Absent {
		return v.Problems
	}
	if name := c.Metadata.Name; name != "" && !IsUUID(name) && (!startsWithLetter(name) || strings.Trim(name, lettersAndDigits+"_.-") != "" || len(name) > longestClusterName) {
		v.Add("metadata.name", "must start with a letter, and have at most %d letters, digits and _ . -", longestClusterName)
	}
	v.required("clusterTemplateID", s.ClusterTemplateID)
	v.texts(map[string]*string{
		"clusterTemplateID": &s.ClusterTemplateID, "flavorID": &s.FlavorID, "masterFlavorID": &s.MasterFlavorID,
		"keypair": &s.Keypair, "discoveryURL": &s.DiscoveryURL,
	})
	v.optionalBetween("masterCount", s.MasterCount, 1, MaxNodes)
	v.optionalBetween("nodeCount", s.NodeCount, 0, MaxNodes)
	s.alias().check(v)
	return v.Problems
}
