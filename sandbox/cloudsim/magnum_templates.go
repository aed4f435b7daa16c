package cloudsim

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// templateFields are those that a client may set.
type templateFields struct {
	Name                nullable     `json:"name"`
	COE                 nullable     `json:"coe"`
	ImageID             nullable     `json:"image_id"`
	ClusterDistro       nullable     `json:"cluster_distro"`
	FlavorID            nullable     `json:"flavor_id"`
	MasterFlavorID      nullable     `json:"master_flavor_id"`
	KeypairID           nullable     `json:"keypair_id"`
	DNSNameserver       nullable     `json:"dns_nameserver"`
	ExternalNetworkID   nullable     `json:"external_network_id"`
	FixedNetwork        nullable     `json:"fixed_network"`
	FixedSubnet         nullable     `json:"fixed_subnet"`
	NetworkDriver       nullable     `json:"network_driver"`
	VolumeDriver        nullable     `json:"volume_driver"`
	DockerStorageDriver nullable     `json:"docker_storage_driver"`
	HTTPProxy           nullable     `json:"http_proxy"`
	HTTPSProxy          nullable     `json:"https_proxy"`
	NoProxy             nullable     `json:"no_proxy"`
	InsecureRegistry    nullable     `json:"insecure_registry"`
	ServerType          nullable     `json:"server_type"`
	Tags                nullable     `json:"tags"`
	DockerVolumeSize    *int         `json:"docker_volume_size"`
	APIServerPort       *int         `json:"apiserver_port"`
	Labels              magnumLabels `json:"labels"`
	FloatingIPEnabled   looseBool    `json:"floating_ip_enabled"`
	MasterLBEnabled     looseBool    `json:"master_lb_enabled"`
	RegistryEnabled     looseBool    `json:"registry_enabled"`
	TLSDisabled         looseBool    `json:"tls_disabled"`
	Public              looseBool    `json:"public"`
	Hidden              looseBool    `json:"hidden"`
}

type clusterTemplate struct {
	templateFields
	magnumRecord
}

// magnumRecord is what Magnum adds to each object.
type magnumRecord struct {
	UUID      string   `json:"uuid"`
	ProjectID string   `json:"project_id"`
	UserID    string   `json:"user_id"`
	CreatedAt string   `json:"created_at"`
	UpdatedAt nullable `json:"updated_at"`
	Links     []link   `json:"links"`
}

func (m *magnumRecord) identity() (id, project string) { return m.UUID, m.ProjectID }

func (m *magnum) newRecord(r *request) magnumRecord {
	id := newID()
	return magnumRecord{
		UUID: id, ProjectID: r.project(), UserID: r.token.user.ID, CreatedAt: m.cloud.clock.stamp(magnumTime),
		Links: []link{{"self", r.root + r.URL.Path + "/" + id}},
	}
}

// looseBool is a boolean that may come as text.
type looseBool bool

func (b *looseBool) UnmarshalJSON(data []byte) error {
	value, err := strconv.ParseBool(strings.Trim(string(data), `"`))
	*b = looseBool(value)
	return err
}

// magnumLabels come as text, numbers or booleans, and are kept as Python would print them.
type magnumLabels map[string]string

func (l *magnumLabels) UnmarshalJSON(data []byte) error {
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	*l = magnumLabels{}
	for key, value := range raw {
		text := cmp.Or(map[string]string{"true": "True", "false": "False"}[string(value)], string(value))
		if strings.ContainsAny(text[:1], `"[{`) {
			if err := json.Unmarshal(value, &text); err != nil {
				return err
			}
		}
		(*l)[key] = text
	}
	return nil
}

// decodeMagnum also applies the rule that all Magnum's text has 1 to 255 characters.
func decodeMagnum(data []byte, into any) error {
	var fields map[string]any
	_ = json.Unmarshal(data, &fields) // decodeStrict says what is wrong.
	for name, value := range fields {
		if text, isText := value.(string); isText && (text == "" || len([]rune(text)) > 255) {
			return badRequest("Invalid input for field/attribute %s. Value: '%s'. Value should have from 1 to 255 characters", name, text)
		}
	}
	return decodeStrict(data, into)
}

func (m *magnum) visibleTemplates(r *request) []*clusterTemplate {
	return m.templates.where(func(t *clusterTemplate) bool { return r.owns(t.ProjectID) || bool(t.Public && !t.Hidden) })
}

func (m *magnum) template(r *request, ref string) (*clusterTemplate, error) {
	return theOne("ClusterTemplate", ref, m.templates.where(func(t *clusterTemplate) bool {
		return (t.UUID == ref || string(t.Name) == ref) && (r.owns(t.ProjectID) || bool(t.Public))
	}))
}

func (m *magnum) listTemplates(r *request) (reply, error) {
	return magnumPage(r, "clustertemplates", m.visibleTemplates(r), func(t *clusterTemplate) *clusterTemplate { return t })
}

func (m *magnum) createTemplate(r *request) (reply, error) {
	t := &clusterTemplate{templateFields{FloatingIPEnabled: true, ServerType: "vm"}, m.newRecord(r)}
	if err := decodeMagnum(r.body, &t.templateFields); err != nil {
		return reply{}, err
	}
	t.Name, t.NetworkDriver = cmp.Or(t.Name, nullable(t.UUID[:8]+"-template")), cmp.Or(t.NetworkDriver, "flannel")
	distro, err := m.checkTemplate(r, &t.templateFields, &templateFields{})
	if err != nil {
		return reply{}, err
	}
	t.ClusterDistro = nullable(distro)
	// The answer has not been through the database, which keeps no fraction of a second and no null for labels.
	answer := *m.templates.add(t)
	answer.CreatedAt = m.cloud.clock.now.UTC().Format(bareMicros) + "+00:00"
	if t.Labels == nil {
		t.Labels = magnumLabels{}
	}
	return created(answer)
}

// checkTemplate returns the distribution of the template's image.
func (m *magnum) checkTemplate(r *request, t, old *templateFields) (distro string, _ error) {
	among := func(value nullable, choices ...nullable) bool { return slices.Contains(choices, value) }
	images := m.cloud.glance.images.where(func(i *image) bool { return among(t.ImageID, nullable(i.ID), nullable(i.Name)) })
	switch {
	case t.COE == "" || t.ImageID == "":
		return "", badRequest("Invalid input for field/attribute coe or image_id. Value: 'None'. Mandatory field missing.")
	case t.COE != "kubernetes" || !among(t.ServerType, "vm", "bm"):
		return "", badRequest("Cluster type (%s, %s) not supported.", t.ServerType, t.COE)
	case !among(t.NetworkDriver, "flannel", "calico"):
		return "", badRequest("Network driver type %s is not supported, expecting a flannel/calico/unspecified network driver.", t.NetworkDriver)
	case !among(t.VolumeDriver, "", "cinder"):
		return "", badRequest("Volume driver type %s is not supported, expecting a cinder/unspecified volume driver.", t.VolumeDriver)
	case t.DockerVolumeSize != nil && (*t.DockerVolumeSize < 1 || t.DockerStorageDriver == "devicemapper" && *t.DockerVolumeSize < 3):
		return "", badRequest("docker volume size %d GB is not valid, expecting minimum value 3GB for %s storage driver.", *t.DockerVolumeSize, t.DockerStorageDriver)
	case len(images) == 0:
		return "", badRequest("Image %s could not be found.", t.ImageID)
	case len(images) > 1:
		return "", conflict("Multiple images exist with same name %s. Please use the images id instead.", t.ImageID)
	case (t.Public != old.Public || t.Hidden != old.Hidden) && !r.admin():
		return "", forbidden("Not authorized to set public or hidden flag for cluster template.")
	}
	if ref := string(t.ExternalNetworkID); ref != "" && len(m.cloud.neutron.networks.where(func(n *network) bool { return n.External && (n.ID == ref || n.Name == ref) })) == 0 {
		return "", badRequest("Unable to find external network %s.", ref)
	}
	if ref := string(t.FixedNetwork); ref != "" && len(m.cloud.neutron.networks.where(func(n *network) bool { return n.ID == ref || n.Name == ref })) == 0 {
		return "", badRequest("Unable to find fixed network %s.", ref)
	}
	return images[0].Distro, m.checkFlavors(t.FlavorID, t.MasterFlavorID)
}

func (m *magnum) checkFlavors(refs ...nullable) error {
	for _, ref := range refs {
		if ref != "" && len(m.cloud.nova.flavors.where(func(f *flavor) bool { return f.id == string(ref) || f.name == string(ref) })) == 0 {
			return badRequest("Unable to find flavor %s.", ref)
		}
	}
	return nil
}

func (m *magnum) patchTemplate(r *request, t *clusterTemplate) (reply, error) {
	if !r.owns(t.ProjectID) {
		return reply{}, forbidden("Policy doesn't allow clustertemplate:update to be performed.")
	}
	var patch []patchStep
	if err := decodeStrict(r.body, &patch); err != nil {
		return reply{}, err
	}
	var fields map[string]any
	_ = json.Unmarshal(encode(t.templateFields), &fields) // It was just encoded.
	for _, step := range patch {
		if err := step.apply(fields); err != nil {
			return reply{}, err
		}
	}
	var patched templateFields
	if err := decodeMagnum(encode(fields), &patched); err != nil {
		return reply{}, err
	}
	// Magnum does not work out cluster_distro again for a new image.
	if _, err := m.checkTemplate(r, &patched, &t.templateFields); err != nil {
		return reply{}, err
	}
	if err := m.checkUnused(t); err != nil && !allowedInUse(t.templateFields, patched) {
		return reply{}, err
	}
	t.templateFields, t.UpdatedAt = patched, nullable(m.cloud.clock.stamp(magnumTime))
	return ok(t)
}

// allowedInUse reports whether a patch is exactly one of those that a template with clusters takes.
func allowedInUse(old, patched templateFields) bool {
	renamed, hidden, tagged, published := old, old, old, old
	renamed.Name, hidden.Hidden, tagged.Tags, published.Public = patched.Name, patched.Hidden, patched.Tags, true
	return slices.ContainsFunc([]templateFields{renamed, hidden, tagged, published}, func(t templateFields) bool { return reflect.DeepEqual(t, patched) })
}

type patchStep struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

var unremovable = []string{
	"coe", "image_id", "network_driver", "external_network_id", "tls_disabled", "public", "hidden", "server_type", "registry_enabled", "cluster_distro",
}

func (p patchStep) apply(fields map[string]any) error {
	name := strings.TrimPrefix(p.Path, "/")
	old, known := fields[name]
	text, isText := p.Value.(string)
	_, isNumber := p.Value.(float64)
	switch {
	case !known:
		return badRequest("'%s' is an internal attribute, or none, and can not be updated", p.Path)
	case p.Op == "remove" && slices.Contains(unremovable, name):
		return badRequest("'%s' is a mandatory attribute and can not be removed", p.Path)
	case p.Op == "remove":
		delete(fields, name)
	case p.Op != "add" && p.Op != "replace":
		return badRequest("Invalid input for field/attribute op. Value: '%s'.", p.Op)
	case !isText && !isNumber:
		return badRequest("Wrong type. Expected '(<class 'str'>, <class 'int'>)', got '%T'", p.Value)
	case p.Op == "add" && old != nil:
		return badRequest("The attribute %s has existed, please use 'replace' operation instead.", p.Path)
	case name == "labels":
		// Magnum reads a Python literal. Of those, this takes the ones that are JSON too.
		var labels map[string]string
		if err := json.Unmarshal([]byte(text), &labels); err != nil {
			return badRequest("Couldn't apply patch. Reason: malformed node or string")
		}
		fields[name] = labels
	default:
		fields[name] = p.Value
	}
	return nil
}

func (m *magnum) checkUnused(t *clusterTemplate) error {
	if len(m.clusters.where(func(c *magnumCluster) bool { return c.TemplateID == t.UUID })) > 0 {
		return badRequest("ClusterTemplate %s is referenced by one or multiple clusters.", t.UUID)
	}
	return nil
}

func (m *magnum) deleteTemplate(r *request, t *clusterTemplate) (reply, error) {
	if !r.owns(t.ProjectID) {
		return reply{}, forbidden("Policy doesn't allow clustertemplate:delete to be performed.")
	}
	if err := m.checkUnused(t); err != nil {
		return reply{}, err
	}
	m.templates.remove(t)
	return noContent()
}
