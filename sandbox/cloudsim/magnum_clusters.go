package cloudsim

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// As in Magnum, a call only queues its work. The conductor takes it up after Latency.ServerPlace: until then a
// new cluster is not found, and an old one shows its last status. The work then takes Latency.ServerBoot.

// clusterFields are those that a client may set.
type clusterFields struct {
	Name              string       `json:"name"`
	TemplateID        string       `json:"cluster_template_id"`
	Keypair           nullable     `json:"keypair"`
	FlavorID          nullable     `json:"flavor_id"`
	MasterFlavorID    nullable     `json:"master_flavor_id"`
	DiscoveryURL      nullable     `json:"discovery_url"`
	FixedNetwork      nullable     `json:"fixed_network"`
	FixedSubnet       nullable     `json:"fixed_subnet"`
	NodeCount         int          `json:"node_count"`
	MasterCount       int          `json:"master_count"`
	CreateTimeout     int          `json:"create_timeout"`
	Labels            magnumLabels `json:"labels"`
	FloatingIPEnabled *looseBool   `json:"floating_ip_enabled"`
	MasterLBEnabled   *looseBool   `json:"master_lb_enabled"`
}

type magnumCluster struct {
	clusterFields
	magnumRecord
	Status          string            `json:"status"`
	StatusReason    nullable          `json:"status_reason"`
	Health          nullable          `json:"health_status"`
	APIAddress      nullable          `json:"api_address"`
	COEVersion      nullable          `json:"coe_version"`
	StackID         string            `json:"stack_id"`
	MasterAddresses array[string]     `json:"master_addresses"`
	NodeAddresses   array[string]     `json:"node_addresses"`
	Faults          map[string]string `json:"faults,omitempty"`

	// groups start with default-master and default-worker.
	groups []*nodeGroup
	// operations counts those begun, so that one that was overtaken does not end.
	operations int
	authority  *x509.Certificate
	key        ed25519.PrivateKey
}

type nodeGroup struct {
	UUID      string `json:"uuid"`
	Name      string `json:"name"`
	Role      string `json:"role"`
	NodeCount int    `json:"node_count"`
	IsDefault bool   `json:"is_default"`
	Status    string `json:"status"`
}

// view has the counts of all groups together.
func (c *magnumCluster) view() magnumCluster {
	v := *c
	v.MasterCount, v.NodeCount = c.groups[0].NodeCount, 0
	for _, g := range c.groups[1:] {
		v.NodeCount += g.NodeCount
	}
	if c.APIAddress != "" {
		for i := range v.MasterCount + v.NodeCount {
			v.NodeAddresses = append(v.NodeAddresses, fmt.Sprintf("10.0.%d.%d", i/200, 10+i%200))
		}
		v.MasterAddresses, v.NodeAddresses = v.NodeAddresses[:v.MasterCount], v.NodeAddresses[v.MasterCount:]
	}
	return v
}

func (c *magnumCluster) brief() object {
	v := c.view()
	return object{
		"uuid": v.UUID, "name": v.Name, "cluster_template_id": v.TemplateID, "status": v.Status, "health_status": v.Health,
		"node_count": v.NodeCount, "master_count": v.MasterCount, "keypair": v.Keypair, "labels": v.Labels, "stack_id": v.StackID,
		"flavor_id": v.FlavorID, "master_flavor_id": v.MasterFlavorID, "create_timeout": v.CreateTimeout, "links": v.Links,
	}
}

func showCluster(_ *request, c *magnumCluster) (reply, error) {
	v := c.view()
	if strings.HasSuffix(c.Status, "_FAILED") {
		v.Faults = map[string]string{c.groups[1].Name: string(c.StatusReason)}
	}
	return ok(v)
}

func (m *magnum) cluster(r *request, ref string) (*magnumCluster, error) {
	return theOne("Cluster", ref, m.clusters.where(func(c *magnumCluster) bool { return r.owns(c.ProjectID) && (c.UUID == ref || c.Name == ref) }))
}

func listClusters[View any](m *magnum, view func(*magnumCluster) View) handler {
	return func(r *request) (reply, error) {
		return magnumPage(r, "clusters", m.clusters.where(func(c *magnumCluster) bool { return r.owns(c.ProjectID) }), view)
	}
}

const clustersPerProject = 20

var clusterName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_.-]{0,241}$`)

func (m *magnum) createCluster(r *request) (reply, error) {
	c := &magnumCluster{magnumRecord: m.newRecord(r), StackID: newID()}
	c.clusterFields = clusterFields{Name: "cluster-" + c.UUID[:8], NodeCount: 1, MasterCount: 1, CreateTimeout: 60}
	if err := decodeMagnum(r.body, &c.clusterFields); err != nil {
		return reply{}, err
	}
	t, err := m.template(r, c.TemplateID)
	if err != nil {
		return reply{}, badRequest("%v", err)
	}
	c.inherit(t)
	switch {
	case !clusterName.MatchString(c.Name) || c.MasterCount < 1 || c.NodeCount < 0:
		return reply{}, badRequest("Invalid input for field/attribute name, master_count or node_count.")
	case c.NodeCount == 0 && r.micro < 10:
		return reply{}, errNoZeroNodes()
	case c.MasterCount > 1 && !bool(*c.MasterLBEnabled):
		return reply{}, badRequest("master_count must be 1 when master_lb_enabled is False")
	case c.MasterCount%2 == 0:
		return reply{}, errEvenMasters(c.MasterCount)
	case m.clusters.count(r.project()) >= clustersPerProject:
		return reply{}, forbidden("You have reached the maximum clusters per project, %d.", clustersPerProject)
	}
	if err := m.checkFlavors(c.FlavorID, c.MasterFlavorID); err != nil {
		return reply{}, err
	}
	c.groups = []*nodeGroup{
		{UUID: newID(), Name: "default-master", Role: "master", NodeCount: c.MasterCount, IsDefault: true},
		{UUID: newID(), Name: "default-worker", Role: "worker", NodeCount: c.NodeCount, IsDefault: true},
	}
	c.makeAuthority(m.cloud.clock.now)
	m.cloud.clock.after(m.cloud.opts.Latency.ServerPlace, func() {
		m.operate(m.clusters.add(c), "CREATE", func() {
			c.APIAddress, c.Health, c.COEVersion = "https://192.0.2.10:6443", "HEALTHY", nullable(cmp.Or(c.Labels["kube_tag"], "v1.23.3"))
		})
	})
	return accepted(object{"uuid": c.UUID})
}

func (c *magnumCluster) inherit(t *clusterTemplate) {
	c.TemplateID, c.Keypair = t.UUID, cmp.Or(c.Keypair, t.KeypairID)
	c.FlavorID, c.MasterFlavorID = cmp.Or(c.FlavorID, t.FlavorID), cmp.Or(c.MasterFlavorID, t.MasterFlavorID)
	c.FixedNetwork, c.FixedSubnet = cmp.Or(c.FixedNetwork, t.FixedNetwork), cmp.Or(c.FixedSubnet, t.FixedSubnet)
	c.FloatingIPEnabled, c.MasterLBEnabled = cmp.Or(c.FloatingIPEnabled, new(t.FloatingIPEnabled)), cmp.Or(c.MasterLBEnabled, new(t.MasterLBEnabled))
	if len(c.Labels) == 0 {
		c.Labels = maps.Clone(t.Labels)
	}
}

func errNoZeroNodes() error {
	return badRequest("Resizing a nodegroup to zero is not supported in the provided microversion.")
}

func errEvenMasters(n int) error {
	return badRequest("master size of %d is not supported, it must be odd.", n)
}

// FailMagnumCluster makes the next operation on the cluster of this name fail, for that reason.
func (c *Cloud) FailMagnumCluster(name, reason string) {
	c.locked(func() { c.magnum.faults[name] = reason })
}

// operate takes the cluster from OPERATION_IN_PROGRESS to COMPLETE, and then calls done, or to FAILED.
func (m *magnum) operate(c *magnumCluster, operation string, done func()) {
	enter := func(state, reason string) {
		c.Status, c.StatusReason, c.UpdatedAt = operation+"_"+state, nullable(reason), nullable(m.cloud.clock.stamp(magnumTime))
		c.groups[0].Status, c.groups[1].Status = c.Status, c.Status
	}
	reason, fails := m.faults[c.Name]
	delete(m.faults, c.Name)
	enter("IN_PROGRESS", "")
	c.operations++
	own := c.operations
	m.cloud.clock.after(m.cloud.opts.Latency.ServerBoot, func() {
		switch {
		case c.operations != own:
		case fails:
			enter("FAILED", reason)
		default:
			enter("COMPLETE", "")
			done()
		}
	})
}

func (m *magnum) resize(r *request, c *magnumCluster) (reply, error) {
	in := struct {
		NodeCount *int     `json:"node_count"`
		Group     string   `json:"nodegroup"`
		Remove    []string `json:"nodes_to_remove"`
	}{Group: c.groups[1].Name}
	if err := decodeMagnum(r.body, &in); err != nil {
		return reply{}, err
	}
	i := slices.IndexFunc(c.groups, func(g *nodeGroup) bool { return g.Name == in.Group || g.UUID == in.Group })
	switch {
	case in.NodeCount == nil || *in.NodeCount < 0:
		return reply{}, badRequest("Invalid input for field/attribute node_count.")
	case *in.NodeCount == 0 && r.micro < 10:
		return reply{}, errNoZeroNodes()
	case i < 0:
		return reply{}, notFound("Nodegroup %s could not be found.", in.Group)
	case i == 0 && *in.NodeCount%2 == 0:
		return reply{}, errEvenMasters(*in.NodeCount)
	}
	m.cloud.clock.after(m.cloud.opts.Latency.ServerPlace, func() {
		// In any other status the conductor drops the request, and tells nobody.
		if strings.HasSuffix(c.Status, "_COMPLETE") || strings.HasPrefix(c.Status, "UPDATE_") {
			c.groups[i].NodeCount = *in.NodeCount
			m.operate(c, "UPDATE", func() {})
		}
	})
	return accepted(object{"uuid": c.UUID})
}

// upgrade is the one operation whose call waits for the conductor.
func (m *magnum) upgrade(r *request, c *magnumCluster) (reply, error) {
	var in struct {
		Template string `json:"cluster_template"`
		Batch    int    `json:"max_batch_size"`
	}
	if err := decodeMagnum(r.body, &in); err != nil {
		return reply{}, err
	}
	t, err := m.template(r, in.Template)
	if err != nil {
		return reply{}, err
	}
	if !strings.HasSuffix(c.Status, "_COMPLETE") {
		return reply{}, badRequest("Upgrading a cluster when status is %q is not supported.", c.Status)
	}
	c.TemplateID = t.UUID
	m.operate(c, "UPDATE", func() {
		if tag := t.Labels["kube_tag"]; tag != "" {
			c.Labels["kube_tag"], c.COEVersion = tag, nullable(tag)
		}
	})
	return accepted(object{"uuid": c.UUID})
}

func (m *magnum) deleteCluster(_ *request, c *magnumCluster) (reply, error) {
	m.cloud.clock.after(m.cloud.opts.Latency.ServerPlace, func() { m.operate(c, "DELETE", func() { m.clusters.remove(c) }) })
	return noContent()
}

func listNodeGroups(_ *request, c *magnumCluster) (reply, error) {
	return ok(object{"nodegroups": c.groups})
}

func createNodeGroup(r *request, c *magnumCluster) (reply, error) {
	g := &nodeGroup{UUID: newID(), Role: "worker", NodeCount: 1, Status: "CREATE_COMPLETE"}
	if err := decodeMagnum(r.body, g); err != nil {
		return reply{}, err
	}
	if slices.ContainsFunc(c.groups, func(other *nodeGroup) bool { return other.Name == g.Name }) {
		return reply{}, conflict("A node group with name %s already exists in the cluster %s.", g.Name, c.UUID)
	}
	c.groups = append(c.groups, g)
	return accepted(g)
}

const certificateLifetime = 5 * 365 * 24 * time.Hour

func (c *magnumCluster) makeAuthority(now time.Time) {
	c.key = ed25519.NewKeyFromSeed(randomBytes(ed25519.SeedSize))
	wanted := &x509.Certificate{
		Subject: pkix.Name{CommonName: c.Name}, NotBefore: now, NotAfter: now.Add(certificateLifetime),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	der, err := x509.CreateCertificate(rand.Reader, wanted, wanted, c.key.Public(), c.key)
	if err == nil {
		c.authority, err = x509.ParseCertificate(der)
	}
	if err != nil {
		panic(err) // Nothing in it comes from the client but a checked name.
	}
}

func certificatePEM(der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func showAuthority(_ *request, c *magnumCluster) (reply, error) {
	return ok(object{"cluster_uuid": c.UUID, "pem": certificatePEM(c.authority.Raw)})
}

func (m *magnum) signCertificate(r *request) (reply, error) {
	var in struct {
		Cluster string `json:"cluster_uuid"`
		CSR     string `json:"csr"`
	}
	if err := decodeStrict(r.body, &in); err != nil {
		return reply{}, err
	}
	c, err := m.cluster(r, in.Cluster)
	if err != nil {
		return reply{}, err
	}
	block, _ := pem.Decode([]byte(in.CSR))
	csr, err := x509.ParseCertificateRequest(cmp.Or(block, &pem.Block{}).Bytes)
	if err != nil || csr.CheckSignature() != nil {
		return reply{}, badRequest("Received invalid csr.")
	}
	now := m.cloud.clock.now
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: csr.Subject, NotBefore: now, NotAfter: now.Add(certificateLifetime), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, c.authority, csr.PublicKey, c.key)
	if err != nil {
		return reply{}, err
	}
	return created(object{"cluster_uuid": c.UUID, "csr": in.CSR, "pem": certificatePEM(der)})
}
