// Package ztp reads the SiteConfig files of zero-touch provisioning. It renders them into the resources that a hub
// installs from, checks what that hub would refuse, and converts them to ClusterInstances. It uses no network.
package ztp

// The type of a SiteConfig.
const (
	Kind  = "SiteConfig"
	Group = "ran.openshift.io"
	v1    = Group + "/v1"
	v2    = Group + "/v2"
)

// The roles of nodes.
const (
	Master = "master"
	Worker = "worker"
)

// The Go names of the fields in this file are part of the format: users' placeholders and templates spell them.

type siteConfig struct {
	APIVersion string   `key:"apiVersion"`
	Kind       string   `key:"kind"`
	Metadata   object   `key:"metadata"`
	Spec       siteSpec `key:"spec"`
	Status     object   `key:"status"`
	// kustomize reads these two, and passes them to its plugin as arguments.
	ArgsOneLiner string `key:"argsOneLiner"`
	ArgsFromFile string `key:"argsFromFile"`

	place *place
}

func (s *siteConfig) name() string { return nameOf(s.place.node) }

type siteSpec struct {
	BaseDomain             string    `key:"baseDomain"`
	PullSecretRef          reference `key:"pullSecretRef"`
	ClusterImageSetNameRef string    `key:"clusterImageSetNameRef"`
	SshPublicKey           string    `key:"sshPublicKey"`
	SshPrivateKeySecretRef reference `key:"sshPrivateKeySecretRef"`
	Clusters               []cluster `key:"clusters"`
	level
}

// level is what a site, a cluster and a node each may say, the nearest winning.
type level struct {
	CrTemplates   map[string]string `key:"crTemplates"`
	CrAnnotations struct {
		Add map[string]map[string]string `key:"add"`
	} `key:"crAnnotations"`
	BiosConfigRef struct {
		FilePath string `key:"filePath"`
	} `key:"biosConfigRef"`

	place *place
}

type reference struct {
	Name string `key:"name"`
}

type cluster struct {
	ClusterName            string            `key:"clusterName"`
	ClusterImageSetNameRef string            `key:"clusterImageSetNameRef"`
	ClusterLabels          map[string]string `key:"clusterLabels"`
	HoldInstallation       bool              `key:"holdInstallation"`
	// NetworkType is read as the plugin's name, and then becomes the JSON of the installer's annotation.
	NetworkType    string   `key:"networkType"`
	ApiVIP         string   `key:"apiVIP"`
	ApiVIPs        []string `key:"apiVIPs"`
	IngressVIP     string   `key:"ingressVIP"`
	IngressVIPs    []string `key:"ingressVIPs"`
	ClusterNetwork []struct {
		Cidr       string `key:"cidr"`
		HostPrefix int    `key:"hostPrefix"`
	} `key:"clusterNetwork"`
	MachineNetwork []struct {
		Cidr string `key:"cidr"`
	} `key:"machineNetwork"`
	ServiceNetwork         []string       `key:"serviceNetwork"`
	AdditionalNTPSources   []string       `key:"additionalNTPSources"`
	Proxy                  proxy          `key:"proxy"`
	InstallConfigOverrides string         `key:"installConfigOverrides"`
	IgnitionConfigOverride string         `key:"ignitionConfigOverride"`
	CPUPartitioning        string         `key:"cpuPartitioningMode"`
	DiskEncryption         diskEncryption `key:"diskEncryption"`
	ExtraManifestPath      string         `key:"extraManifestPath"`
	ExtraManifests         struct {
		SearchPaths []string `key:"searchPaths"`
		Filter      struct {
			InclusionDefault string   `key:"inclusionDefault"`
			Include          []string `key:"include"`
			Exclude          []string `key:"exclude"`
		} `key:"filter"`
	} `key:"extraManifests"`
	MergeDefaultMachineConfigs bool `key:"mergeDefaultMachineConfigs"`
	SiteConfigMap              struct {
		Name      string            `key:"name"`
		Namespace string            `key:"namespace"`
		Data      map[string]string `key:"data"`
	} `key:"siteConfigMap"`
	CrSuppression []string `key:"crSuppression"`
	Nodes         []node   `key:"nodes"`
	level

	// These are computed, whatever the file says.
	ClusterType            string `key:"clusterType"`
	NumMasters             int    `key:"numMasters"`
	NumWorkers             int    `key:"numWorkers"`
	ManifestsConfigMapRefs []reference

	networkPlugin string
	// userManaged is what installConfigOverrides says of user-managed networking, if anything.
	userManaged *bool
}

// ProxySettings is the name that Proxy had up to 4.15.
func (c *cluster) ProxySettings() proxy { return c.Proxy }

func (c *cluster) isSingleNode() bool { return c.NumMasters == 1 }

type proxy struct {
	HttpProxy  string `key:"httpProxy,omitempty"`
	HttpsProxy string `key:"httpsProxy,omitempty"`
	NoProxy    string `key:"noProxy,omitempty"`
}

type diskEncryption struct {
	Type string `key:"type"`
	Tang []struct {
		URL        string `key:"url"`
		Thumbprint string `key:"thumbprint"`
	} `key:"tang"`
	Tpm2 struct {
		PCRList string `key:"pcrList"`
	} `key:"tpm2"`
}

func (d diskEncryption) isOn() bool { return d.Type != "" && d.Type != "none" }

type node struct {
	HostName              string    `key:"hostName"`
	Role                  string    `key:"role"`
	BmcAddress            string    `key:"bmcAddress"`
	BmcCredentialsName    reference `key:"bmcCredentialsName"`
	BootMACAddress        string    `key:"bootMACAddress"`
	BootMode              string    `key:"bootMode"`
	AutomatedCleaningMode string    `key:"automatedCleaningMode"`
	IronicInspect         string    `key:"ironicInspect"`
	RootDeviceHints       object    `key:"rootDeviceHints"`
	UserData              object    `key:"userData"`
	NodeNetwork           struct {
		Interfaces []struct {
			Name       string `key:"name"`
			MacAddress string `key:"macAddress"`
		} `key:"interfaces,omitempty"`
		Config object `key:"config,omitempty"`
	} `key:"nodeNetwork"`
	NodeLabels             map[string]string `key:"nodeLabels"`
	InstallerArgs          string            `key:"installerArgs"`
	IgnitionConfigOverride string            `key:"ignitionConfigOverride"`
	Cpuset                 string            `key:"cpuset"`
	DiskPartition          []struct {
		Device     string      `key:"device"`
		Partitions []partition `key:"partitions"`
	} `key:"diskPartition"`
	CrSuppression []string `key:"crSuppression"`
	level
}

type partition struct {
	MountPoint       string `key:"mount_point"`
	Size             int    `key:"size"`
	Start            int    `key:"start"`
	FileSystemFormat string `key:"file_system_format"`

	// These are computed from the mount point.
	Label, MountFileName string
}
