package cce

import (
	"cmp"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/managed/reconcile"
	"kubestead/internal/openstack/rest"
)

// Metadata is the head of each of CCE's objects.
type Metadata struct {
	Name        string            `json:"name"`
	UID         string            `json:"uid,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	// Created and Updated are not in RFC 3339.
	Created string `json:"creationTimestamp,omitempty"`
	Updated string `json:"updateTimestamp,omitempty"`
}

// Names implements reconcile.Named.
func (m Metadata) Names() (id, name string) { return m.UID, m.Name }

type cluster struct {
	Metadata `json:"metadata"`
	Spec     struct {
		HostNetwork struct {
			// Subnet is, for all its name, the ID of a Neutron network.
			Subnet string `json:"subnet"`
		} `json:"hostNetwork"`
	} `json:"spec"`
}

// Node is a node, as the API writes it.
type Node struct {
	Kind       string `json:"kind"`
	APIVersion string `json:"apiVersion"`
	Metadata   `json:"metadata"`
	Spec       NodeSpec   `json:"spec"`
	Status     NodeStatus `json:"status,omitzero"`
}

// NodeSpec is what a node was made with. CCE's answers leave out some of it.
type NodeSpec struct {
	Flavor string `json:"flavor"`
	AZ     string `json:"az"`
	OS     string `json:"os,omitempty"`
	Count  int    `json:"count,omitempty"`
	Login  struct {
		SSHKey string `json:"sshKey"`
	} `json:"login"`
	RootVolume  Volume   `json:"rootVolume"`
	DataVolumes []Volume `json:"dataVolumes"`
	NIC         struct {
		Primary struct {
			// NetworkID is a Neutron network's.
			NetworkID string `json:"subnetId"`
		} `json:"primaryNic"`
	} `json:"nodeNicSpec"`
	PublicIP        PublicIP          `json:"publicIP,omitzero"`
	UserTags        []Tag             `json:"userTags,omitempty"`
	K8sTags         map[string]string `json:"k8sTags,omitempty"`
	Taints          []Taint           `json:"taints,omitempty"`
	Extend          Extend            `json:"extendParam,omitzero"`
	ECSGroupID      string            `json:"ecsGroupId,omitempty"`
	DedicatedHostID string            `json:"dedicatedHostId,omitempty"`
	FaultDomain     string            `json:"faultDomain,omitempty"`
	OffloadNode     *bool             `json:"offloadNode,omitempty"`
	BillingMode     int               `json:"billingMode,omitempty"`
}

// Volume is a disk.
type Volume struct {
	Type     string `json:"volumetype"`
	Size     int    `json:"size"`
	Metadata struct {
		// Encrypted is 1 or 0.
		Encrypted string `json:"__system__encrypted"`
		KeyID     string `json:"__system__cmkid"`
	} `json:"metadata,omitzero"`
}

// PublicIP is either existing addresses, or how to make new ones.
type PublicIP struct {
	IDs   []string       `json:"ids,omitempty"`
	Count int            `json:"count,omitempty"`
	EIP   map[string]any `json:"eip,omitempty"`
}

// Tag is a server's.
type Tag struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Taint is a Kubernetes Node's.
type Taint struct {
	Tag
	Effect string `json:"effect"`
}

// Extend holds the settings that CCE calls extended.
type Extend struct {
	MaxPods     int    `json:"maxPods,omitempty"`
	PreInstall  string `json:"alpha.cce/preInstall,omitempty"`
	PostInstall string `json:"alpha.cce/postInstall,omitempty"`
	ImageID     string `json:"alpha.cce/NodeImageID,omitempty"`
	LVMConfig   string `json:"DockerLVMConfigOverride,omitempty"`
}

// NodeStatus is how a node is. The answer to a change has a JobID.
type NodeStatus struct {
	Phase     string `json:"phase"`
	JobID     string `json:"jobID"`
	ServerID  string `json:"serverId"`
	PrivateIP string `json:"privateIP"`
	PublicIP  string `json:"publicIP"`
}

func (n *Node) active() bool   { return n.Status.Phase == "Active" }
func (n *Node) deleting() bool { return n.Status.Phase == "Deleting" }

// failed is false for a phase that we do not know, which may pass.
func (n *Node) failed() bool { return n.Status.Phase == "Abnormal" || n.Status.Phase == "Error" }

// Nodes are those of one CCENode.
type Nodes []*Node

// Summaries implements reconcile.Subject.
func (nodes Nodes) Summaries() (summaries []reconcile.Summary) {
	for _, n := range nodes {
		facts := slices.DeleteFunc([]string{n.Spec.Flavor + " in " + n.Spec.AZ, n.Status.PrivateIP, n.Status.PublicIP}, func(fact string) bool { return fact == "" })
		summaries = append(summaries, reconcile.Summary{
			Kind: api.KindCCENode, Name: n.Name, ID: n.UID, State: cmp.Or(n.Status.Phase, "requested"), Detail: strings.Join(facts, ", "),
		})
	}
	return summaries
}

type job struct {
	Spec struct {
		Type    string `json:"type"`
		SubJobs []job  `json:"subJobs"`
	} `json:"spec"`
	Status struct {
		Phase  string `json:"phase"`
		Reason string `json:"reason"`
	} `json:"status"`
}

// reasons gathers those of the job and of its parts that failed, which often say more.
func (j job) reasons() (reasons []string) {
	if j.Status.Reason != "" {
		reasons = []string{j.Spec.Type + ": " + rest.Redact(j.Status.Reason)}
	}
	for _, part := range j.Spec.SubJobs {
		if part.Status.Phase == "Failed" {
			reasons = append(reasons, part.reasons()...)
		}
	}
	return reasons
}
