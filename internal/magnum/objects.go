package magnum

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/managed/reconcile"
)

// Template is a cluster template, as the API writes it. Nil is Magnum's null.
type Template struct {
	UUID                string  `json:"uuid"`
	Name                string  `json:"name"`
	ProjectID           string  `json:"project_id"`
	COE                 string  `json:"coe"`
	ImageID             string  `json:"image_id"`
	ClusterDistro       *string `json:"cluster_distro"`
	FlavorID            *string `json:"flavor_id"`
	MasterFlavorID      *string `json:"master_flavor_id"`
	KeypairID           *string `json:"keypair_id"`
	ExternalNetworkID   *string `json:"external_network_id"`
	FixedNetwork        *string `json:"fixed_network"`
	FixedSubnet         *string `json:"fixed_subnet"`
	DNSNameserver       *string `json:"dns_nameserver"`
	NetworkDriver       *string `json:"network_driver"`
	VolumeDriver        *string `json:"volume_driver"`
	DockerStorageDriver *string `json:"docker_storage_driver"`
	DockerVolumeSize    *int    `json:"docker_volume_size"`
	ServerType          *string `json:"server_type"`
	HTTPProxy           *string `json:"http_proxy"`
	HTTPSProxy          *string `json:"https_proxy"`
	NoProxy             *string `json:"no_proxy"`
	InsecureRegistry    *string `json:"insecure_registry"`
	APIServerPort       *int    `json:"apiserver_port"`
	Labels              Labels  `json:"labels"`
	FloatingIPEnabled   bool    `json:"floating_ip_enabled"`
	MasterLBEnabled     bool    `json:"master_lb_enabled"`
	RegistryEnabled     bool    `json:"registry_enabled"`
	TLSDisabled         bool    `json:"tls_disabled"`
	Public              bool    `json:"public"`
	Hidden              bool    `json:"hidden"`
	CreatedAt           *string `json:"created_at"`
	UpdatedAt           *string `json:"updated_at"`
}

// Names implements reconcile.Named.
func (t *Template) Names() (id, name string) { return t.UUID, t.Name }

// Summaries implements reconcile.Subject.
func (t *Template) Summaries() []reconcile.Summary {
	if t == nil {
		return nil
	}
	state := "private"
	if t.Public {
		state = "public"
	}
	detail := strings.TrimSpace(t.COE+" "+t.Labels["kube_tag"]) + " on " + t.ImageID
	return []reconcile.Summary{{Kind: api.KindMagnumTemplate, Name: t.Name, ID: t.UUID, State: state, Detail: detail}}
}

// Cluster is a cluster, as the API writes it.
type Cluster struct {
	UUID              string            `json:"uuid"`
	Name              string            `json:"name"`
	ProjectID         string            `json:"project_id"`
	TemplateID        string            `json:"cluster_template_id"`
	Status            string            `json:"status"`
	StatusReason      *string           `json:"status_reason"`
	Health            *string           `json:"health_status"`
	Faults            map[string]string `json:"faults,omitempty"`
	APIAddress        *string           `json:"api_address"`
	COEVersion        *string           `json:"coe_version"`
	CreateTimeout     *int              `json:"create_timeout"`
	DiscoveryURL      *string           `json:"discovery_url"`
	FixedNetwork      *string           `json:"fixed_network"`
	FixedSubnet       *string           `json:"fixed_subnet"`
	FlavorID          *string           `json:"flavor_id"`
	MasterFlavorID    *string           `json:"master_flavor_id"`
	Keypair           *string           `json:"keypair"`
	Labels            Labels            `json:"labels"`
	FloatingIPEnabled *bool             `json:"floating_ip_enabled"`
	MasterLBEnabled   *bool             `json:"master_lb_enabled"`
	MasterCount       int               `json:"master_count"`
	// NodeCount is that of all groups of workers together.
	NodeCount       int      `json:"node_count"`
	MasterAddresses []string `json:"master_addresses"`
	NodeAddresses   []string `json:"node_addresses"`
	StackID         *string  `json:"stack_id"`
	CreatedAt       *string  `json:"created_at"`
	UpdatedAt       *string  `json:"updated_at"`
}

// Names implements reconcile.Named.
func (c *Cluster) Names() (id, name string) { return c.UUID, c.Name }

// Summaries implements reconcile.Subject.
func (c *Cluster) Summaries() []reconcile.Summary {
	if c == nil {
		return nil
	}
	facts := []string{fmt.Sprintf("%d + %d nodes", c.MasterCount, c.NodeCount), reconcile.Value(c.COEVersion), reconcile.Value(c.Health), reconcile.Value(c.APIAddress)}
	detail := strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), ", ")
	return []reconcile.Summary{{Kind: api.KindMagnumCluster, Name: c.Name, ID: c.UUID, State: c.Status, Detail: detail}}
}

func inProgress(status string) bool { return strings.HasSuffix(status, "_IN_PROGRESS") }

func (c *Cluster) failed() bool { return strings.HasSuffix(c.Status, "_FAILED") }

// explanation is the status, with all that Magnum says of it.
func (c *Cluster) explanation() string {
	reason := reconcile.Value(c.StatusReason)
	parts := []string{c.Status + ": " + fitToShow(cmp.Or(reason, "Magnum gives no reason"))}
	for _, group := range slices.Sorted(maps.Keys(c.Faults)) {
		if fault := c.Faults[group]; fault != "" && fault != reason {
			parts = append(parts, group+": "+fitToShow(fault))
		}
	}
	return strings.Join(parts, "; ")
}

type nodeGroup struct {
	Name      string `json:"name"`
	Role      string `json:"role"`
	NodeCount int    `json:"node_count"`
	IsDefault bool   `json:"is_default"`
	Status    string `json:"status"`
}

type nodeGroups []nodeGroup

const masterRole, workerRole = "master", "worker"

// defaultFor returns the group of that role which came with the cluster.
func (groups nodeGroups) defaultFor(role string) (nodeGroup, bool) {
	i := slices.IndexFunc(groups, func(g nodeGroup) bool { return g.IsDefault && g.Role == role })
	if i < 0 {
		return nodeGroup{}, false
	}
	return groups[i], true
}

// fields are the attributes that a call sets, by the API's names.
type fields map[string]any

// with returns a copy of a template or a cluster, as it will be with these fields.
func with[T any](object *T, changes fields) *T {
	var all fields
	var changed T
	// These are plain data, whose fields have the types that the API has.
	text, _ := json.Marshal(object)
	_ = json.Unmarshal(text, &all)
	maps.Copy(all, changes)
	text, _ = json.Marshal(all)
	_ = json.Unmarshal(text, &changed)
	return &changed
}
