package cloudsim

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A node is Build for Latency.ServerPlace, Installing for Latency.ServerBoot, and Deleting for Latency.ServerDelete.

type cceNode struct {
	cceObject
	Spec   cceNodeSpec `json:"spec"`
	Status cceStatus   `json:"status"`

	cluster *cceCluster
}

type cceNodeSpec struct {
	Flavor string `json:"flavor"`
	AZ     string `json:"az"`
	OS     string `json:"os,omitempty"`
	Count  int    `json:"count,omitempty"`
	Login  struct {
		SSHKey string `json:"sshKey"`
	} `json:"login"`
	RootVolume  cceVolume   `json:"rootVolume"`
	DataVolumes []cceVolume `json:"dataVolumes"`
	NIC         struct {
		Primary struct {
			SubnetID string `json:"subnetId"`
		} `json:"primaryNic"`
	} `json:"nodeNicSpec"`
	PublicIP struct {
		IDs   []string `json:"ids,omitempty"`
		Count int      `json:"count,omitempty"`
		EIP   object   `json:"eip,omitempty"`
	} `json:"publicIP"`
	UserTags []struct {
		Key   string `json:"key"`
		Value string `json:"value"`
	} `json:"userTags,omitempty"`
	K8sTags map[string]string `json:"k8sTags,omitempty"`
	Extend  struct {
		MaxPods     int    `json:"maxPods,omitempty"`
		PreInstall  string `json:"alpha.cce/preInstall,omitempty"`
		PostInstall string `json:"alpha.cce/postInstall,omitempty"`
		ImageID     string `json:"alpha.cce/NodeImageID,omitempty"`
		LVM         string `json:"DockerLVMConfigOverride,omitempty"`
	} `json:"extendParam,omitzero"`
	ECSGroupID      string `json:"ecsGroupId,omitempty"`
	DedicatedHostID string `json:"dedicatedHostId,omitempty"`
	FaultDomain     string `json:"faultDomain,omitempty"`
	OffloadNode     bool   `json:"offloadNode,omitempty"`
	BillingMode     int    `json:"billingMode"`
	// These are only kept and shown.
	Storage object   `json:"storage,omitempty"`
	Runtime object   `json:"runtime,omitempty"`
	Taints  []object `json:"taints,omitempty"`
}

type cceVolume struct {
	Type        string            `json:"volumetype"`
	Size        int               `json:"size"`
	Passthrough bool              `json:"hw:passthrough,omitempty"`
	Metadata    map[string]string `json:"metadata,omitempty"`
}

// fits takes SATA too: the reference has dropped it, but does not say that it is refused.
func (v cceVolume) fits(least, most int) bool {
	return slices.Contains([]string{"SATA", "SAS", "SSD", "GPSSD", "ESSD"}, v.Type) && least <= v.Size && v.Size <= most &&
		(v.Metadata["__system__encrypted"] != "1" || v.Metadata["__system__cmkid"] != "")
}

type cceJob struct {
	cceObject
	Spec struct {
		Type       string    `json:"type"`
		ClusterUID string    `json:"clusterUID"`
		ResourceID string    `json:"resourceID"`
		SubJobs    []*cceJob `json:"subJobs,omitempty"`
	} `json:"spec"`
	Status cceStatus `json:"status"`
}

func (e *cce) newJob(kind string, n *cceNode) *cceJob {
	job := &cceJob{cceObject: e.newObject("Job", "", n.project), Status: cceStatus{Phase: "Running"}}
	job.Spec.Type, job.Spec.ClusterUID, job.Spec.ResourceID = kind, n.cluster.Metadata.UID, n.Metadata.UID
	return e.jobs.add(job)
}

// FailCCENode makes the next job on the node of this name fail, for that reason. The node is left Abnormal.
func (c *Cloud) FailCCENode(name, reason string) {
	c.locked(func() { c.cce.faults[name] = reason })
}

// end finishes a node's part of a job, and the job once all parts are. Only the part has the reason of a failure.
func (e *cce) end(job, part *cceJob, n *cceNode) (succeeded bool) {
	reason, fails := e.faults[n.Metadata.Name]
	delete(e.faults, n.Metadata.Name)
	if part.Status.Phase = "Success"; fails {
		part.Status, n.Status.Phase = cceStatus{Phase: "Failed", Reason: reason}, "Abnormal"
	}
	for _, phase := range []string{"Running", "Failed", "Success"} {
		if slices.ContainsFunc(job.Spec.SubJobs, func(j *cceJob) bool { return j.Status.Phase == phase }) {
			job.Status.Phase = phase
			break
		}
	}
	return !fails
}

func (e *cce) nodesOf(c *cceCluster) []*cceNode {
	return e.nodes.where(func(n *cceNode) bool { return n.cluster == c })
}

func (e *cce) node(r *request, id string) (*cceNode, error) {
	if n, found := e.nodes.owned(r, id); found && n.cluster.Metadata.UID == r.PathValue("cluster") {
		return n, nil
	}
	return nil, notFound("node %s is not found", id)
}

const nodesPerCluster = 50

var (
	cceNodeName = regexp.MustCompile(`^[a-z]([a-z0-9-]{0,54}[a-z0-9])?$`)
	cceTagText  = regexp.MustCompile(`^[\w@\p{Han}-]*$`)
)

func (e *cce) checkNode(r *request, in *cceNode) error {
	s := &in.Spec
	_, onNetwork := e.cloud.neutron.networks.owned(r, s.NIC.Primary.SubnetID)
	_, preErr := base64.StdEncoding.DecodeString(s.Extend.PreInstall)
	_, postErr := base64.StdEncoding.DecodeString(s.Extend.PostInstall)
	switch {
	case in.Kind != "Node" || in.APIVersion != "v3":
		return badRequest("kind must be Node, and apiVersion v3")
	case !cceNodeName.MatchString(in.Metadata.Name):
		return badRequest("invalid node name %s", in.Metadata.Name)
	case s.Flavor == "" || s.AZ == "" || s.Login.SSHKey == "" || s.Count < 1:
		return badRequest("flavor, az, login and count are required")
	case !s.RootVolume.fits(40, 1024):
		return badRequest("invalid rootVolume")
	case len(s.DataVolumes) == 0 || slices.ContainsFunc(s.DataVolumes, func(v cceVolume) bool { return !v.fits(100, 32768) }):
		return badRequest("invalid dataVolumes")
	case !onNetwork:
		return badRequest("subnet %s is not in the cluster's VPC", s.NIC.Primary.SubnetID)
	case preErr != nil || postErr != nil || len(s.Extend.PreInstall+s.Extend.PostInstall) > 10240:
		return badRequest("invalid installation script")
	case len(s.UserTags) > 20 || len(s.K8sTags) > 20:
		return badRequest("too many tags")
	case len(s.PublicIP.IDs) > 0 && len(s.PublicIP.IDs) != s.Count:
		return badRequest("there must be one EIP for each node")
	case s.DedicatedHostID != "" && !slices.ContainsFunc(e.hosts, func(h dedicatedHost) bool { return h.ID == s.DedicatedHostID }):
		return badRequest("dedicated host %s is not found", s.DedicatedHostID)
	case len(e.nodesOf(in.cluster))+s.Count > nodesPerCluster:
		return badRequest("the cluster has reached its most nodes, %d", nodesPerCluster)
	}
	for _, tag := range s.UserTags {
		if tag.Key == "" || !cceTagText.MatchString(tag.Key+tag.Value) {
			return badRequest("invalid tag %s", tag.Key)
		}
	}
	for _, id := range s.PublicIP.IDs {
		bound := e.nodes.where(func(n *cceNode) bool { return slices.Contains(n.Spec.PublicIP.IDs, id) })
		if ip, found := e.cloud.neutron.floatingIPs.owned(r, id); !found || ip.port != nil || len(bound) > 0 {
			return badRequest("EIP %s is not found, or is in use", id)
		}
	}
	return nil
}

// createNodes answers with one Node, whatever the count. The reference does not say that names are unique, so they are not.
func (e *cce) createNodes(r *request, c *cceCluster) (reply, error) {
	in := &cceNode{cluster: c}
	if err := decodeStrict(r.body, in); err != nil {
		return reply{}, err
	}
	in.Metadata.Name = cmp.Or(in.Metadata.Name, c.Metadata.Name+"-"+newHexID()[:5])
	in.Spec.NIC.Primary.SubnetID = cmp.Or(in.Spec.NIC.Primary.SubnetID, c.Spec.HostNetwork.Subnet)
	if err := e.checkNode(r, in); err != nil {
		return reply{}, err
	}
	in.project = c.project
	job := e.newJob("CreateNode", in)
	for i := range in.Spec.Count {
		in.Metadata.UID = e.build(job, in, i).Metadata.UID
	}
	in.Status = cceStatus{JobID: job.Metadata.UID}
	return created(in)
}

func (e *cce) build(job *cceJob, in *cceNode, i int) *cceNode {
	name := in.Metadata.Name
	if in.Spec.Count > 1 {
		name += "-" + newHexID()[:5]
	}
	n := e.nodes.add(&cceNode{e.newObject("Node", name, in.project), in.Spec, cceStatus{Phase: "Build"}, in.cluster})
	n.Spec.Count, n.Spec.OS, n.Metadata.Labels = 0, cmp.Or(n.Spec.OS, "EulerOS 2.9"), in.Metadata.Labels
	// The service adds keys of its own.
	n.Spec.K8sTags = map[string]string{"kubernetes.io/eniquota": "12"}
	n.Metadata.Annotations = map[string]string{"kubernetes.io/node-pool.id": strings.Join([]string{n.Spec.AZ, n.Spec.Flavor, n.Spec.OS}, "#")}
	maps.Copy(n.Spec.K8sTags, in.Spec.K8sTags)
	maps.Copy(n.Metadata.Annotations, in.Metadata.Annotations)
	publicIP := ""
	if ids := in.Spec.PublicIP.IDs; len(ids) > 0 {
		ip, _ := e.cloud.neutron.floatingIPs.get(ids[i])
		publicIP = ip.Address
	}

	part, clock, latency := e.newJob("InstallNode", n), &e.cloud.clock, e.cloud.opts.Latency
	job.Spec.SubJobs = append(job.Spec.SubJobs, part)
	clock.after(latency.ServerPlace, func() {
		e.serial++
		n.Status.ServerID, n.Status.PrivateIP, n.Status.PublicIP = newID(), fmt.Sprintf("192.168.%d.%d", e.serial/200%256, 10+e.serial%200), publicIP
		n.Status.Phase = "Installing"
		clock.after(latency.ServerBoot, func() {
			if e.end(job, part, n) {
				n.Status.Phase = "Active"
			}
		})
	})
	return n
}

// deleteNode answers with the node as it was.
func (e *cce) deleteNode(_ *request, n *cceNode) (reply, error) {
	if phase := n.Status.Phase; phase != "Active" && phase != "Abnormal" {
		return reply{}, fail(http.StatusTooManyRequests, "The resource is locked by another request.")
	}
	job, part := e.newJob("DeleteNode", n), e.newJob("DeleteNodeVM", n)
	job.Spec.SubJobs = []*cceJob{part}
	answer := *n
	answer.Status.JobID, n.Status.Phase = job.Metadata.UID, "Deleting"
	e.cloud.clock.after(e.cloud.opts.Latency.ServerDelete, func() {
		if e.end(job, part, n) {
			e.nodes.remove(n)
		}
	})
	return ok(answer)
}
