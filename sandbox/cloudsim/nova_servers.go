package cloudsim

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

type serverHandler func(*request, *server) (reply, error)

func (n *nova) findServer(r *request, id string) (*server, error) {
	if s, found := n.servers.owned(r, id); found {
		return s, nil
	}
	return nil, notFound("Instance %s could not be found.", id)
}

func (n *nova) updateServer(r *request, s *server) (reply, error) {
	var in struct {
		Name        optional[string]  `json:"name"`
		Description optional[*string] `json:"description"`
	}
	if err := r.decode("server", &in); err != nil {
		return reply{}, err
	}
	name := s.name
	in.Name.assign(&name)
	if err := cmp.Or(checkNovaName(name), r.needs(19, "description", in.Description.given)); err != nil {
		return reply{}, err
	}
	s.name, s.updated = name, n.cloud.clock.stamp(zuluSeconds)
	in.Description.assign(&s.description)
	return ok(object{"server": n.viewServer(r, s)})
}

var serverParameters = []string{
	"limit", "marker", "all_tenants", "project_id", "tenant_id", "name", "status", "flavor", "image",
	"availability_zone", "changes-since", "deleted", "tags", "tags-any", "not-tags", "not-tags-any",
}

// listServers gives the newest first.
func (n *nova) listServers(view func(*request, *server) any) handler {
	return func(r *request) (reply, error) {
		keep, err := serverFilter(r)
		if err != nil {
			return reply{}, err
		}
		rows := n.servers.where(everything)
		if r.query.Has("marker") || r.query.Has("changes-since") || r.query.Has("deleted") {
			rows = append(rows, n.deleted...)
		}
		slices.SortFunc(rows, func(a, b *server) int { return b.serial - a.serial })
		return listPage(r, "servers", rows, keep, func(s *server) any { return view(r, s) })
	}
}

func serverFilter(r *request) (func(*server) bool, error) {
	for name := range r.query {
		if r.micro >= 75 && !slices.Contains(serverParameters, name) {
			return nil, badRequest("Invalid input for query parameters. Additional properties are not allowed ('%s' was unexpected)", name)
		}
	}
	if r.flag("all_tenants") && !r.admin() {
		return nil, forbidden("Policy doesn't allow os_compute_api:servers:detail:get_all_tenants to be performed.")
	}
	// The database matches it, without regard to case.
	name, err := regexp.Compile("(?i)" + r.query.Get("name"))
	if err != nil {
		return nil, badRequest("Invalid input for query parameters name. Value: %s. It is not a 'regex'", r.query.Get("name"))
	}
	changedSince := ""
	if text := r.query.Get("changes-since"); text != "" {
		at, err := time.Parse(time.RFC3339, text)
		if err != nil {
			return nil, badRequest("Invalid input for query parameters changes-since. Value: %s.", text)
		}
		changedSince = at.UTC().Format(zuluSeconds)
	}
	tagged, onlyDeleted := tagFilter(r), r.admin() && r.flag("deleted")
	status := strings.ToUpper(r.query.Get("status"))
	return func(s *server) bool {
		// A soft-deleted server is out of a member's lists, though it still holds its ports.
		gone := s.state == "deleted" || s.state == "soft-delete"
		return r.lists(s.project) && (gone == onlyDeleted || changedSince != "") && s.updated >= changedSince &&
			name.MatchString(s.name) && (status == "" || status == s.status()) &&
			r.wants("flavor", s.flavor.id) && r.wants("image", s.imageID) &&
			(r.micro < 83 && !r.admin() || r.wants("availability_zone", s.zone)) &&
			(r.micro < 26 || tagged(s.tags))
	}, nil
}

var serverStatuses = map[string]string{
	"building": "BUILD", "active": "ACTIVE", "stopped": "SHUTOFF", "error": "ERROR", "soft-delete": "SOFT_DELETED", "deleted": "DELETED",
	"rebooting": "REBOOT", "rebooting_hard": "HARD_REBOOT", "migrating": "MIGRATING", "resize_migrating": "RESIZE", "resized": "VERIFY_RESIZE",
}

func (s *server) status() string { return cmp.Or(serverStatuses[s.task], serverStatuses[s.state]) }

type serverView struct {
	ID          string                `json:"id"`
	Name        string                `json:"name"`
	Status      string                `json:"status"`
	ProjectID   string                `json:"tenant_id"`
	UserID      string                `json:"user_id"`
	Metadata    map[string]string     `json:"metadata"`
	HostID      string                `json:"hostId"`
	Image       any                   `json:"image"`
	Flavor      any                   `json:"flavor"`
	Created     string                `json:"created"`
	Updated     string                `json:"updated"`
	Addresses   serverAddresses       `json:"addresses"`
	Links       []link                `json:"links"`
	Fault       *serverFault          `json:"fault,omitempty"`
	ConfigDrive string                `json:"config_drive"`
	KeyName     nullable              `json:"key_name"`
	Groups      []groupName           `json:"security_groups,omitempty"`
	Zone        string                `json:"OS-EXT-AZ:availability_zone"`
	Launched    nullable              `json:"OS-SRV-USG:launched_at"`
	Task        nullable              `json:"OS-EXT-STS:task_state"`
	State       string                `json:"OS-EXT-STS:vm_state"`
	Power       int                   `json:"OS-EXT-STS:power_state"`
	Volumes     array[attachedVolume] `json:"os-extended-volumes:volumes_attached"`

	Locked       *bool          `json:"locked,omitempty"`
	Description  **string       `json:"description,omitempty"`
	Tags         *array[string] `json:"tags,omitempty"`
	ServerGroups *array[string] `json:"server_groups,omitempty"`
	Hostname     *string        `json:"OS-EXT-SRV-ATTR:hostname,omitempty"`
	Host         *nullable      `json:"OS-EXT-SRV-ATTR:host,omitempty"`
	UserData     *nullable      `json:"OS-EXT-SRV-ATTR:user_data,omitempty"`
}

type groupName struct {
	Name string `json:"name"`
}

type serverAddress struct {
	Version int    `json:"version"`
	Address string `json:"addr"`
	Type    string `json:"OS-EXT-IPS:type"`
	MAC     string `json:"OS-EXT-IPS-MAC:mac_addr"`
}

type embeddedFlavor struct {
	Name       string   `json:"original_name"`
	VCPUs      int      `json:"vcpus"`
	RAM        int      `json:"ram"`
	Disk       int      `json:"disk"`
	Ephemeral  int      `json:"ephemeral"`
	Swap       int      `json:"swap"`
	ExtraSpecs struct{} `json:"extra_specs"`
}

var powerStates = map[string]int{"active": 1, "stopped": 4, "soft-delete": 4}

func serverLinks(r *request, s *server) []link {
	return []link{{"self", r.root + "/v2.1/servers/" + s.id}}
}

func (n *nova) viewServer(r *request, s *server) any {
	v := &serverView{
		ID: s.id, Name: s.name, Status: s.status(), ProjectID: s.project, UserID: s.user, Metadata: s.metadata,
		Image: "", Flavor: idRef{s.flavor.id}, Created: s.created, Updated: s.updated,
		Links: serverLinks(r, s), Zone: s.zone, Launched: nullable(s.launched), Task: nullable(s.task), State: s.state,
		Power: powerStates[s.state], Volumes: s.volumes,
		Locked: since(r, 9, false), Description: since(r, 19, s.description), Tags: since(r, 26, array[string](s.tags)),
		Hostname: since(r, 90, s.hostname),
	}
	if s.state != "building" {
		v.Addresses = s.ports
	}
	if s.imageID != "" {
		v.Image = idRef{s.imageID}
	}
	if f := s.flavor; r.micro >= 47 {
		v.Flavor = embeddedFlavor{Name: f.name, VCPUs: f.vcpus, RAM: f.ram, Disk: f.disk}
	}
	// A list has only the faults of one of Nova's databases, and a server that found no host is in another.
	if s.state == "error" && (r.id() != "" || s.host != nil) {
		v.Fault = s.fault
	}
	if s.configDrive {
		v.ConfigDrive = "True"
	}
	hostName := ""
	if s.host != nil {
		hostName = s.host.name
		v.HostID = fmt.Sprintf("%x", sha256.Sum224([]byte(s.project+hostName)))
	}
	if r.admin() {
		v.Host, v.Hostname, v.UserData = new(nullable(hostName)), since(r, 3, s.hostname), since(r, 3, nullable(s.userData))
	}
	if r.id() != "" { // A list leaves the groups out.
		var groups array[string]
		if s.group != nil {
			groups = append(groups, s.group.id)
		}
		v.ServerGroups = since(r, 71, groups)
	}
	for _, p := range s.ports {
		for _, id := range p.Groups {
			if g, found := n.cloud.neutron.groups.get(id); found {
				v.Groups = append(v.Groups, groupName{g.Name})
			}
		}
	}
	return v
}

// serverAddresses are written by the name of the network, in the order of the server's interfaces.
type serverAddresses []*port

func (ports serverAddresses) MarshalJSON() ([]byte, error) {
	var names []string
	byNetwork := map[string][]serverAddress{}
	for _, p := range ports {
		name := p.network.Name
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
		for _, ip := range p.FixedIPs {
			byNetwork[name] = append(byNetwork[name], serverAddress{ipVersion(ip.Address), ip.Address.String(), "fixed", p.MAC})
		}
		for _, f := range p.floatingIPs {
			byNetwork[name] = append(byNetwork[name], serverAddress{4, f.Address, "floating", p.MAC})
		}
	}
	members := mapped(names, func(name string) string { return fmt.Sprintf("%s:%s", encode(name), encode(byNetwork[name])) })
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}
