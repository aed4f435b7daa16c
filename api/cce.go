package api

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// KindCCENode is the kind of a CCENode.
const KindCCENode = "CCENode"

// CCENode is one or more equal nodes of a cluster in Open Telekom Cloud's Cloud Container Engine.
type CCENode struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Metadata   ManagedMetadata `json:"metadata"`
	Spec       CCENodeSpec     `json:"spec"`
}

// CCENodeSpec is the nodes that are wanted. All but count is fixed at creation.
type CCENodeSpec struct {
	ManagedSpec
	// Cluster is the name or ID of the CCE cluster.
	Cluster string `json:"cluster"`
	// Count is the number of nodes. Default: as many as there are, or 1.
	Count *int `json:"count,omitempty"`
	// AvailabilityZone is required.
	AvailabilityZone string `json:"availabilityZone,omitempty"`
	// Flavor is required, with at least 2 vCPUs and 4 GB.
	Flavor string `json:"flavor,omitempty"`
	// SSHKey is required: the name of a key pair.
	SSHKey string `json:"sshKey,omitempty"`
	// Network is the name or ID of the nodes' network. Default: the cluster's.
	Network string `json:"network,omitempty"`
	// OS is the operating system, such as EulerOS 2.9. Default: CCE's.
	OS string `json:"os,omitempty"`
	// NodeImageID is an image of your own, in place of os.
	NodeImageID string `json:"nodeImageID,omitempty"`
	// RootVolumeSize is in GB. Default: 40.
	RootVolumeSize *int `json:"rootVolumeSize,omitempty"`
	// RootVolumeType defaults to SAS.
	RootVolumeType DiskType `json:"rootVolumeType,omitempty"`
	// DataVolumes are required. The first holds the containers.
	DataVolumes []DataVolume `json:"dataVolumes,omitempty"`
	// LVMConfig divides the first data volume, as in dockerThinpool=vgpaas/90%VG;kubernetesLV=vgpaas/10%VG.
	LVMConfig string `json:"lvmConfig,omitempty"`
	// FloatingIP is the address or ID of one of yours, for a single node.
	FloatingIP string `json:"floatingIP,omitempty"`
	// MaxPods is the most pods that one node runs. Default: CCE's.
	MaxPods *int `json:"maxPods,omitempty"`
	// PreinstallScript runs before Kubernetes is installed. It is given in base64.
	PreinstallScript string `json:"preinstallScript,omitempty"`
	// PostinstallScript runs after Kubernetes is installed. It is given in base64.
	PostinstallScript string `json:"postinstallScript,omitempty"`
	// ECSGroup is the ID of a server group.
	ECSGroup string `json:"ecsGroup,omitempty"`
	// FaultDomain is one of the server group's.
	FaultDomain string `json:"faultDomain,omitempty"`
	// DedicatedHost is the name or ID of a host of your own.
	DedicatedHost string `json:"dedicatedHost,omitempty"`
	// OffloadNode marks a node of a CCE Turbo cluster.
	OffloadNode *bool `json:"offloadNode,omitempty"`
	// Tags go on the servers.
	Tags []ServerTag `json:"tags,omitempty"`
	// K8sTags are the labels of the Kubernetes Nodes.
	K8sTags map[string]string `json:"k8sTags,omitempty"`
	// Labels are CCE's own, and do not reach Kubernetes.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations are CCE's own, and do not reach Kubernetes.
	Annotations map[string]string `json:"annotations,omitempty"`

	// DefaultDiskType is the root volume's type for a new node where RootVolumeType is left out.
	DefaultDiskType DiskType `json:"-"`
}

// DataVolume is a further disk of a node.
type DataVolume struct {
	// Type is that of the disk.
	Type DiskType `json:"volumetype"`
	// Size is in GB.
	Size int `json:"size"`
	// Encrypted needs cmkID.
	Encrypted *bool `json:"encrypted,omitempty"`
	// CMKID is the ID of the key that encrypts the volume.
	CMKID string `json:"cmkID,omitempty"`
}

// ServerTag is a tag of a server.
type ServerTag struct {
	// Key has at most 36 letters, digits and - _ @.
	Key string `json:"key"`
	// Value has at most 43 of them.
	Value string `json:"value,omitempty"`
}

// DiskType is a type of volume in Open Telekom Cloud.
type DiskType string

// Values lists the types. SATA is no longer in the API's reference.
func (DiskType) Values() []string { return []string{"SATA", "SAS", "SSD", "GPSSD", "ESSD"} }

// CCE's limits.
const (
	longestNodeName = 56
	// nodeSuffixRoom is what the names of further nodes need, as in -2000-9f3a.
	nodeSuffixRoom = 10
	// MostCCENodes is the size of the largest cluster.
	MostCCENodes   = 2000
	mostTags       = 20
	longestScripts = 10240
)

// ID implements Managed.
func (n *CCENode) ID() ManagedID {
	id := n.Spec.id(KindCCENode, n.Metadata.Name)
	id.Cluster = n.Spec.Cluster
	return id
}

// Common implements Managed.
func (n *CCENode) Common() *ManagedSpec { return &n.Spec.ManagedSpec }

// Default implements Managed.
func (n *CCENode) Default() {
	s := &n.Spec
	s.setDefaults()
	if s.DefaultDiskType == "" {
		s.DefaultDiskType = "SAS"
	}
	// The base64 command breaks its lines.
	s.PreinstallScript = strings.Join(strings.Fields(s.PreinstallScript), "")
	s.PostinstallScript = strings.Join(strings.Fields(s.PostinstallScript), "")
}

// Validate implements Managed.
func (n *CCENode) Validate() Problems {
	v, s := validateManaged(n, n.APIVersion, n.Kind), &n.Spec
	v.required("cluster", s.Cluster)
	if s.State == Absent {
		return v.Problems
	}
	v.optionalBetween("count", s.Count, 0, MostCCENodes)
	several := s.Count != nil && *s.Count > 1
	switch name := n.Metadata.Name; {
	case name == "" || IsUUID(name):
	case !isWord(name, lowerAndDigits, "-") || !startsWithLetter(name) || len(name) > longestNodeName:
		v.Add("metadata.name", "must start with a letter, and have at most %d of a-z, 0-9 and inner hyphens", longestNodeName)
	case several && len(name) > longestNodeName-nodeSuffixRoom:
		v.Add("metadata.name", "has %d characters; with a count above 1 the most is %d, to leave room for a suffix", len(name), longestNodeName-nodeSuffixRoom)
	}
	if several && s.FloatingIP != "" {
		v.Add("floatingIP", "can go to one node only, and count is %d", *s.Count)
	}
	v.required("availabilityZone", s.AvailabilityZone)
	v.required("flavor", s.Flavor)
	v.required("sshKey", s.SSHKey)
	v.texts(map[string]*string{
		"cluster": &s.Cluster, "availabilityZone": &s.AvailabilityZone, "flavor": &s.Flavor, "sshKey": &s.SSHKey, "network": &s.Network,
		"os": &s.OS, "nodeImageID": &s.NodeImageID, "floatingIP": &s.FloatingIP, "ecsGroup": &s.ECSGroup,
		"faultDomain": &s.FaultDomain, "dedicatedHost": &s.DedicatedHost,
	})
	v.optionalBetween("maxPods", s.MaxPods, 1, 1024)
	v.cceVolumes(s)
	v.cceScripts(s)
	v.cceTags(s)
	return v.Problems
}

func (v *validator) cceVolumes(s *CCENodeSpec) {
	v.optionalBetween("rootVolumeSize", s.RootVolumeSize, 40, 1024)
	v.oneOf("rootVolumeType", s.RootVolumeType)
	if len(s.DataVolumes) == 0 {
		v.Add("dataVolumes", "is required, with at least one volume such as {volumetype: SAS, size: 100}")
	}
	for i, volume := range s.DataVolumes {
		path := ItemPath("dataVolumes", i)
		v.requiredOneOf(path+".volumetype", volume.Type)
		v.between(path+".size", volume.Size, 100, 32768)
		switch {
		case volume.Encrypted != nil && *volume.Encrypted && volume.CMKID == "":
			v.Add(path+".cmkID", "is required for an encrypted volume")
		case volume.Encrypted == nil && volume.CMKID != "":
			v.Add(path+".encrypted", "must be true for the key to be used, or false")
		}
	}
}

func (v *validator) cceScripts(s *CCENodeSpec) {
	for _, script := range [][2]string{{"preinstallScript", s.PreinstallScript}, {"postinstallScript", s.PostinstallScript}} {
		if _, err := base64.StdEncoding.DecodeString(script[1]); err != nil {
			v.Add(script[0], "must be in base64; encode it with the base64 command, or Ansible's b64encode")
		}
	}
	if n := len(s.PreinstallScript) + len(s.PostinstallScript); n > longestScripts {
		v.Add("postinstallScript", "the two scripts have %d characters of base64; CCE takes %d", n, longestScripts)
	}
}

func (v *validator) cceTags(s *CCENodeSpec) {
	fits := func(path string, n int) bool {
		if n > mostTags {
			v.Add(path, "has %d entries; the most is %d", n, mostTags)
		}
		return n <= mostTags
	}
	if tags, labels := fits("tags", len(s.Tags)), fits("k8sTags", len(s.K8sTags)); !tags || !labels {
		return
	}
	for i, tag := range s.Tags {
		path := ItemPath("tags", i)
		if v.required(path+".key", tag.Key) {
			v.unique("tag", path+".key", tag.Key)
		}
		v.tagText(path+".key", tag.Key, 36)
		v.tagText(path+".value", tag.Value, 43)
	}
	for _, key := range slices.Sorted(maps.Keys(s.K8sTags)) {
		v.labelKey(KeyPath("k8sTags", key), key)
		v.labelValue(KeyPath("k8sTags", key), s.K8sTags[key])
	}
}

func (v *validator) tagText(path, text string, longest int) {
	foreign := func(r rune) bool {
		return !strings.ContainsRune(lettersAndDigits+"-_@", r) && !unicode.Is(unicode.Han, r)
	}
	if strings.ContainsFunc(text, foreign) || len([]rune(text)) > longest {
		v.Add(path, "%.80q is not valid: CCE takes at most %d letters, digits and - _ @", text, longest)
	}
}
