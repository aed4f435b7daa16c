package cloudsim

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

type serverRequest struct {
	Name        string            `json:"name"`
	Description *string           `json:"description"`
	Hostname    string            `json:"hostname"`
	FlavorRef   string            `json:"flavorRef"`
	ImageRef    string            `json:"imageRef"`
	Zone        string            `json:"availability_zone"`
	KeyName     string            `json:"key_name"`
	UserData    string            `json:"user_data"`
	ConfigDrive bool              `json:"config_drive"`
	Metadata    map[string]string `json:"metadata"`
	Tags        []string          `json:"tags"`
	MinCount    int               `json:"min_count"`
	MaxCount    int               `json:"max_count"`
	// Networks is a list of nicRequest, or the word "none".
	Networks json.RawMessage `json:"networks"`
	Groups   []struct {
		Name string `json:"name"`
	} `json:"security_groups"`
	Devices []blockDevice `json:"block_device_mapping_v2"`
}

type nicRequest struct {
	Port    string     `json:"port"`
	Network string     `json:"uuid"`
	Address netip.Addr `json:"fixed_ip"`
}

// maxUserData applies after base64.
const maxUserData = 65535

func (n *nova) createServer(r *request) (reply, error) {
	var in serverRequest
	if err := r.decode("server", &in); err != nil {
		return reply{}, err
	}
	if err := in.check(r); err != nil {
		return reply{}, err
	}
	now := n.cloud.clock.stamp(zuluSeconds)
	s := &server{
		id: newID(), name: in.Name, project: r.project(), user: r.token.user.ID, zone: in.Zone,
		hostname: cmp.Or(in.Hostname, hostnameOf(in.Name)), description: in.Description,
		userData: in.UserData, configDrive: in.ConfigDrive, metadata: in.Metadata, tags: uniqueTags(in.Tags),
		state: "building", task: "scheduling", created: now, updated: now,
	}
	if s.metadata == nil {
		s.metadata = map[string]string{}
	}
	if r.micro < 19 {
		s.description = &in.Name
	}
	for _, resolve := range []func(*request, *server, *serverRequest) error{
		n.resolveFlavor, n.resolveDisks, n.resolveNetworks, n.resolveGroup, n.checkServerQuota,
	} {
		if err := resolve(r, s, &in); err != nil {
			return reply{}, err
		}
	}
	n.addServer(s)
	return accepted(object{"server": object{"id": s.id, "links": serverLinks(r, s), "OS-DCF:diskConfig": "MANUAL", "adminPass": newHexID()[:12]}})
}

func (in *serverRequest) check(r *request) error {
	if len(in.UserData) > maxUserData {
		// Nova does echo it all.
		return badRequest("Invalid input for field/attribute user_data. Value: %s. '%[1]s' is too long", in.UserData)
	}
	if _, err := base64.StdEncoding.DecodeString(in.UserData); err != nil {
		return badRequest("Invalid input for field/attribute user_data. Value: %s. '%[1]s' is not a 'base64'", in.UserData)
	}
	if in.KeyName != "" {
		return badRequest("Invalid key_name provided.")
	}
	if in.Zone != "" && !slices.Contains(zones, in.Zone) {
		return badRequest("The requested availability zone is not available")
	}
	return cmp.Or(
		r.needs(19, "description", in.Description != nil), r.needs(52, "tags", in.Tags != nil), r.needs(90, "hostname", in.Hostname != ""),
		checkNovaName(in.Name), checkServerTags(in.Tags), checkMetadata(in.Metadata),
	)
}

func checkNovaName(name string) error {
	if name == "" || len([]rune(name)) > 255 || strings.TrimSpace(name) != name {
		return badRequest("An invalid 'name' value was provided. The name must be: 1 to 255 printable characters. Can not start or end with whitespace.")
	}
	return nil
}

var notInHostname = regexp.MustCompile(`[^a-z0-9-]`)

func hostnameOf(name string) string {
	name = notInHostname.ReplaceAllString(strings.NewReplacer(" ", "-", "_", "-", ".", "-").Replace(strings.ToLower(name)), "")
	return strings.Trim(name[:min(len(name), 63)], "-")
}

func (n *nova) resolveFlavor(_ *request, s *server, in *serverRequest) error {
	var found bool
	if s.flavor, found = n.flavors.get(in.FlavorRef); !found {
		return badRequest("Flavor %s could not be found.", in.FlavorRef)
	}
	return nil
}

func (n *nova) resolveNetworks(r *request, s *server, in *serverRequest) error {
	neutron := n.cloud.neutron
	for _, want := range in.Groups {
		groups := neutron.groups.where(func(g *securityGroup) bool {
			return g.ProjectID == s.project && (g.Name == want.Name || g.ID == want.Name)
		})
		if len(groups) != 1 {
			return badRequest("Unable to find security_group with name or id '%s'", want.Name)
		}
		s.securityGroups = append(s.securityGroups, groups[0].ID)
	}
	switch {
	case in.Networks == nil && r.micro >= 37:
		return badRequest("Invalid input for field/attribute server. 'networks' is a required property")
	case in.Networks == nil:
		usable := neutron.networks.where(func(net *network) bool { return net.Shared || net.ProjectID == s.project })
		if len(usable) > 1 {
			return conflict("Multiple possible networks found, use a Network ID to be more specific.")
		}
		s.nics = mapped(usable, func(net *network) nicRequest { return nicRequest{Network: net.ID} })
	case string(in.Networks) == `"none"` && r.micro >= 37:
	default:
		if err := decodeStrict(in.Networks, &s.nics); err != nil {
			return err
		}
	}
	newPorts := 0
	for _, nic := range s.nics {
		if err := n.checkNIC(r, nic); err != nil {
			return err
		}
		if nic.Port == "" {
			newPorts++
		}
	}
	if newPorts > 0 && neutron.checkQuota(s.project, "port", newPorts) != nil {
		return forbidden("Maximum number of ports exceeded")
	}
	return nil
}

func (n *nova) checkNIC(r *request, nic nicRequest) error {
	if nic.Port == "" {
		net, err := n.cloud.neutron.networks.find(r, nic.Network)
		if err != nil {
			return badRequest("Network %s could not be found.", nic.Network)
		}
		if len(net.subnets) == 0 {
			return badRequest("Network %s requires a subnet in order to boot instances on.", net.ID)
		}
		return nil
	}
	p, err := n.cloud.neutron.ports.find(r, nic.Port)
	switch {
	case err != nil:
		return badRequest("Port id %s could not be found.", nic.Port)
	case nic.Address.IsValid():
		return badRequest("Specified Fixed IP '%s' cannot be used with port '%s': the two cannot be specified together.", nic.Address, p.ID)
	case p.DeviceID != "":
		return conflict("Port %s is still in use.", p.ID)
	case len(p.FixedIPs) == 0:
		return badRequest("Port %s requires a FixedIP in order to be used.", p.ID)
	}
	return nil
}

func (n *nova) resolveGroup(r *request, s *server, _ *serverRequest) error {
	raw := r.member("os:scheduler_hints")
	if raw == nil {
		return nil
	}
	var hints struct {
		Group string `json:"group"`
	}
	if err := json.Unmarshal(raw, &hints); err != nil {
		return badRequest("Invalid input for field/attribute os:scheduler_hints.")
	}
	if hints.Group == "" {
		return nil
	}
	var found bool
	if s.group, found = n.groups.owned(r, hints.Group); !found {
		return badRequest("Instance group %s could not be found.", hints.Group)
	}
	if !n.quota.allows(s.project, "server_group_members", len(s.group.members)+1) {
		return forbidden("Quota exceeded, too many servers in group")
	}
	return nil
}

func (n *nova) checkServerQuota(_ *request, s *server, in *serverRequest) error {
	count := max(1, in.MinCount)
	used, more := n.usage(s.project), map[string]int{"instances": count, "cores": count * s.flavor.vcpus, "ram": count * s.flavor.ram}
	for _, resource := range []string{"instances", "cores", "ram"} {
		if !n.quota.allows(s.project, resource, used[resource]+more[resource]) {
			return forbidden("Quota exceeded for %s: Requested %d, but already used %d of %d %[1]s",
				resource, more[resource], used[resource], n.quota.of(s.project)[resource])
		}
	}
	if max(count, in.MaxCount) > 1 {
		return badRequest("Creating several servers in one call is not simulated.")
	}
	return n.checkMetadataQuota(s, s.metadata)
}
