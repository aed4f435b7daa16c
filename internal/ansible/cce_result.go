package ansible

import "kubestead/internal/cce"

// These types write a node as otcextensions does, which is what plays read.

// null returns nil for what the service left out.
func null[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// sdkObject is what openstacksdk gives every object, however small.
type sdkObject struct {
	ID       *string   `json:"id"`
	Name     *string   `json:"name"`
	Location *location `json:"location"`
}

type location struct {
	Cloud   *string `json:"cloud"`
	Region  *string `json:"region_name"`
	Zone    *string `json:"zone"`
	Project struct {
		ID         *string `json:"id"`
		Name       *string `json:"name"`
		DomainID   *string `json:"domain_id"`
		DomainName *string `json:"domain_name"`
	} `json:"project"`
}

type sdkTimes struct {
	CreatedAt *string `json:"created_at"`
	UpdatedAt *string `json:"updated_at"`
}

type nodeView struct {
	sdkObject
	sdkTimes
	APIVersion string `json:"api_version"`
	Kind       string `json:"kind"`
	Metadata   struct {
		sdkObject
		sdkTimes
		Annotations map[string]string `json:"annotations"`
		Labels      map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec   specView `json:"spec"`
	Status struct {
		sdkObject
		Phase      *string `json:"status"`
		JobID      *string `json:"job_id"`
		InstanceID *string `json:"instance_id"`
		PrivateIP  *string `json:"private_ip"`
		FloatingIP *string `json:"floating_ip"`
	} `json:"status"`
}

type specView struct {
	sdkObject
	Zone          string            `json:"availability_zone"`
	Flavor        string            `json:"flavor"`
	OS            *string           `json:"os"`
	BillingMode   int               `json:"billing_mode"`
	Count         *int              `json:"count"`
	Login         loginView         `json:"login"`
	RootVolume    volumeView        `json:"root_volume"`
	DataVolumes   []volumeView      `json:"data_volumes"`
	DedicatedHost *string           `json:"dedicated_host"`
	ECSGroup      *string           `json:"ecs_group"`
	FaultDomain   *string           `json:"fault_domain"`
	OffloadNode   *bool             `json:"offload_node"`
	K8sTags       map[string]string `json:"k8s_tags"`
	Tags          []tagView         `json:"tags"`
	Taints        []taintView       `json:"taints"`
	Extend        struct {
		sdkObject
		LVMConfig   *string `json:"lvm_config"`
		MaxPods     *int    `json:"max_pods"`
		ImageID     *string `json:"node_image_id"`
		PreInstall  *string `json:"preinstall_script"`
		PostInstall *string `json:"postinstall_script"`
	} `json:"extend_params"`
	FloatingIP struct {
		sdkObject
		IDs   []string       `json:"ids"`
		Count *int           `json:"count"`
		EIP   map[string]any `json:"floating_ip"`
	} `json:"floating_ip"`
}

type loginView struct {
	SSHKey       string   `json:"sshKey"`
	UserPassword struct{} `json:"userPassword"`
}

type volumeView struct {
	sdkObject
	Size int    `json:"size"`
	Type string `json:"type"`
}

type tagView struct {
	sdkObject
	cce.Tag
}

type taintView struct {
	sdkObject
	cce.Taint
}

func viewNode(n *cce.Node, where *location) (v nodeView) {
	toMilliseconds := func(stamp string) *string { return null(stamp[:min(len(stamp), 24)]) }
	v.sdkObject, v.APIVersion, v.Kind = sdkObject{null(n.UID), null(n.Name), where}, "v3", "Node"
	v.sdkTimes = sdkTimes{toMilliseconds(n.Created), toMilliseconds(n.Updated)}
	m, status := &v.Metadata, &v.Status
	m.ID, m.Name, m.sdkTimes, m.Annotations, m.Labels = v.ID, v.Name, sdkTimes{null(n.Created), null(n.Updated)}, n.Annotations, n.Labels
	status.Phase, status.JobID, status.InstanceID = null(n.Status.Phase), null(n.Status.JobID), null(n.Status.ServerID)
	status.PrivateIP, status.FloatingIP = null(n.Status.PrivateIP), null(n.Status.PublicIP)
	v.Spec = viewSpec(&n.Spec)
	return v
}

func viewSpec(s *cce.NodeSpec) specView {
	v := specView{
		Zone: s.AZ, Flavor: s.Flavor, OS: null(s.OS), BillingMode: s.BillingMode, Count: null(s.Count),
		Login:         loginView{SSHKey: s.Login.SSHKey},
		RootVolume:    volumeView{Size: s.RootVolume.Size, Type: s.RootVolume.Type},
		DedicatedHost: null(s.DedicatedHostID), ECSGroup: null(s.ECSGroupID), FaultDomain: null(s.FaultDomain),
		OffloadNode: s.OffloadNode, K8sTags: s.K8sTags,
	}
	for _, volume := range s.DataVolumes {
		v.DataVolumes = append(v.DataVolumes, volumeView{Size: volume.Size, Type: volume.Type})
	}
	for _, tag := range s.UserTags {
		v.Tags = append(v.Tags, tagView{Tag: tag})
	}
	for _, taint := range s.Taints {
		v.Taints = append(v.Taints, taintView{Taint: taint})
	}
	e := s.Extend
	v.Extend.LVMConfig, v.Extend.MaxPods, v.Extend.ImageID = null(e.LVMConfig), null(e.MaxPods), null(e.ImageID)
	v.Extend.PreInstall, v.Extend.PostInstall = null(e.PreInstall), null(e.PostInstall)
	v.FloatingIP.IDs, v.FloatingIP.Count, v.FloatingIP.EIP = s.PublicIP.IDs, null(s.PublicIP.Count), s.PublicIP.EIP
	return v
}
