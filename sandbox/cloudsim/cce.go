package cloudsim

import (
	"net/http"
	"strings"
)

// Open Telekom Cloud's services, as Call.Service names them. They follow the API reference alone: nothing has checked
// them against the real ones. They share Keystone's projects and tokens, and Neutron's networks and floating IPs.
const (
	CCE            = "cce"
	IAM            = "iam"
	DedicatedHosts = "deh"
)

type cce struct {
	cloud    *Cloud
	clusters table[*cceCluster]
	nodes    table[*cceNode]
	jobs     table[*cceJob]
	hosts    []dedicatedHost
	keys     map[string]accessKey
	// faults are the reasons for which the next job on a node is to fail, by name.
	faults map[string]string
	serial int
}

func newCCE(c *Cloud) *cce {
	return &cce{cloud: c, keys: map[string]accessKey{}, faults: map[string]string{}}
}

// cceObject is the head of each of CCE's objects.
type cceObject struct {
	Kind       string      `json:"kind"`
	APIVersion string      `json:"apiVersion"`
	Metadata   cceMetadata `json:"metadata"`

	project string
}

type cceMetadata struct {
	Name        string            `json:"name,omitempty"`
	UID         string            `json:"uid"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Created     string            `json:"creationTimestamp,omitempty"`
	Updated     string            `json:"updateTimestamp,omitempty"`
}

func (o *cceObject) identity() (id, project string) { return o.Metadata.UID, o.project }

func (e *cce) newObject(kind, name, project string) cceObject {
	now := e.cloud.clock.now.UTC().String()
	return cceObject{kind, "v3", cceMetadata{Name: name, UID: newID(), Created: now, Updated: now}, project}
}

type cceCluster struct {
	cceObject
	Spec struct {
		Flavor      string `json:"flavor"`
		Version     string `json:"version"`
		HostNetwork struct {
			VPC string `json:"vpc"`
			// Subnet is, for all its name, the ID of a Neutron network.
			Subnet string `json:"subnet"`
		} `json:"hostNetwork"`
	} `json:"spec"`
	Status cceStatus `json:"status"`
}

// cceStatus has the fields of a cluster's, a node's and a job's.
type cceStatus struct {
	Phase     string `json:"phase,omitempty"`
	Reason    string `json:"reason,omitempty"`
	JobID     string `json:"jobID,omitempty"`
	ServerID  string `json:"serverId,omitempty"`
	PrivateIP string `json:"privateIP,omitempty"`
	PublicIP  string `json:"publicIP,omitempty"`
}

// AddCCECluster gives the project of an entry of CloudsYAML a CCE cluster on a new network, and returns the IDs of both.
func (c *Cloud) AddCCECluster(entry, name, networkName string) (clusterID, networkID string) {
	project := c.ProjectID(entry)
	c.locked(func() {
		net := c.neutron.networks.add(&network{standard: c.neutron.newStandard(project), Name: networkName, Status: "ACTIVE", AdminStateUp: true, MTU: tenantMTU})
		cluster := &cceCluster{cceObject: c.cce.newObject("Cluster", name, project), Status: cceStatus{Phase: "Available"}}
		cluster.Spec.Flavor, cluster.Spec.Version = "cce.s1.small", "v1.30"
		cluster.Spec.HostNetwork.VPC, cluster.Spec.HostNetwork.Subnet = newID(), net.ID
		clusterID, networkID = c.cce.clusters.add(cluster).Metadata.UID, net.ID
	})
	return clusterID, networkID
}

type dedicatedHost struct {
	ID   string `json:"dedicated_host_id"`
	Name string `json:"name"`
}

// AddDedicatedHost returns the new host's ID. All projects see it.
func (c *Cloud) AddDedicatedHost(name string) string {
	host := dedicatedHost{newID(), name}
	c.locked(func() { c.cce.hosts = append(c.cce.hosts, host) })
	return host.ID
}

func (e *cce) services() []*service {
	s := &service{name: CCE, codeName: "cce", catalogType: "ccev2.0", envelope: cceEnvelope, admit: admitToCCE}
	const project = " /api/v3/projects/{project}"
	s.handle("GET"+project+"/clusters", func(r *request) (reply, error) {
		return cceList(e.clusters.where(func(c *cceCluster) bool { return c.project == r.project() }))
	})
	s.handle("GET"+project+"/clusters/{id}", with(e.cluster, func(_ *request, c *cceCluster) (reply, error) { return ok(c) }))
	s.handle("GET"+project+"/clusters/{id}/nodes", with(e.cluster, func(_ *request, c *cceCluster) (reply, error) { return cceList(e.nodesOf(c)) }))
	s.handle("POST"+project+"/clusters/{id}/nodes", with(e.cluster, e.createNodes))
	s.handle("GET"+project+"/clusters/{cluster}/nodes/{id}", with(e.node, func(_ *request, n *cceNode) (reply, error) { return ok(n) }))
	s.handle("DELETE"+project+"/clusters/{cluster}/nodes/{id}", with(e.node, e.deleteNode))
	s.handle("GET"+project+"/jobs/{id}", func(r *request) (reply, error) {
		if job, found := e.jobs.owned(r, r.id()); found {
			return ok(job)
		}
		return reply{}, notFound("job %s is not found", r.id())
	})

	hosts := &service{name: DedicatedHosts, codeName: "deh", catalogType: "deh", endpoint: "/v1.0/{project}", envelope: faultEnvelope}
	hosts.handle("GET /v1.0/{project}/dedicated-hosts", func(*request) (reply, error) {
		return ok(object{"dedicated_hosts": array[dedicatedHost](e.hosts), "total": len(e.hosts)})
	})
	return []*service{s, hosts, e.iam()}
}

func admitToCCE(r *request) error {
	if project := r.PathValue("project"); project != "" && project != r.project() {
		return forbidden("the token is for another project")
	}
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		return badRequest("Content-Type must be application/json")
	}
	return nil
}

func (e *cce) cluster(r *request, id string) (*cceCluster, error) {
	if c, found := e.clusters.owned(r, id); found {
		return c, nil
	}
	return nil, notFound("cluster %s is not found", id)
}

// cceList writes an empty list as null.
func cceList[T any](items []T) (reply, error) {
	if len(items) == 0 {
		items = nil
	}
	return ok(object{"kind": "List", "apiVersion": "v3", "items": items})
}

// cceEnvelope is the documented one, but for a 400, which has the form that users have met.
func cceEnvelope(e *apiError) any {
	if e.status == http.StatusBadRequest {
		const vague = "Request body invalid"
		return object{"error_code": "CCE_CM.0201", "errorCode": "E.CFE.4000201", "error_msg": vague, "reason": vague, "message": e.message}
	}
	code := map[int]string{403: "CCE.01403001", 404: "CCE.01404001", 409: "CCE.01409001", 429: "CCE.02429001"}[e.status]
	if code == "" {
		code = "CCE.01500001"
	}
	return object{"errorCode": code, "errorMessage": e.message}
}
