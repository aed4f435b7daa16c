package cloudsim

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

type securityGroup struct {
	standard
	Name     string       `json:"name"`
	Stateful bool         `json:"stateful"`
	Shared   bool         `json:"shared"`
	Rules    array[*rule] `json:"security_group_rules"`
}

type rule struct {
	standard
	ruleFields
	group *securityGroup
}

type ruleFields struct {
	GroupID     string   `json:"security_group_id"`
	Direction   string   `json:"direction"`
	EtherType   string   `json:"ethertype"`
	Protocol    nullable `json:"protocol"`
	PortMin     *int     `json:"port_range_min"`
	PortMax     *int     `json:"port_range_max"`
	RemoteRange nullable `json:"remote_ip_prefix"`
	RemoteGroup nullable `json:"remote_group_id"`
}

var etherTypes = []string{"IPv4", "IPv6"}

func (n *neutron) defineGroups() {
	n.groups = collection[*securityGroup]{
		key: "security_group", title: "SecurityGroup",
		create: func(r *request, base standard, body []byte) (*securityGroup, error) {
			g := &securityGroup{standard: base, Stateful: true}
			if err := cmp.Or(updateGroup(r, g, body), n.checkQuota(g.ProjectID, "security_group_rule", len(etherTypes))); err != nil {
				return nil, err
			}
			return n.addGroup(g), nil
		},
		update:  updateGroup,
		inUse:   n.checkGroupUnused,
		destroy: n.destroyGroup,
	}
}

func updateGroup(_ *request, g *securityGroup, body []byte) error {
	var in struct {
		Name     optional[string] `json:"name"`
		Stateful optional[bool]   `json:"stateful"`
	}
	if err := decodeStrict(body, &in); err != nil {
		return err
	}
	if strings.EqualFold(in.Name.value, "default") || in.Name.given && g.Name == "default" {
		return conflict("Default security group already exists.").as("SecurityGroupDefaultAlreadyExists")
	}
	in.Name.assign(&g.Name)
	in.Stateful.assign(&g.Stateful)
	return nil
}

// addGroup gives the group the rules that let everything out.
func (n *neutron) addGroup(g *securityGroup) *securityGroup {
	for _, etherType := range etherTypes {
		n.addRule(n.newStandard(g.ProjectID), g, ruleFields{Direction: "egress", EtherType: etherType})
	}
	return n.groups.add(g)
}

func (n *neutron) seedDefaultGroup(project string) {
	g := n.addGroup(&securityGroup{standard: n.newStandard(project), Name: "default", Stateful: true})
	g.Description = "Default security group"
	for _, etherType := range etherTypes {
		n.addRule(n.newStandard(project), g, ruleFields{Direction: "ingress", EtherType: etherType, RemoteGroup: nullable(g.ID)})
	}
	n.defaultGroups[project] = g
}

func (n *neutron) checkGroupUnused(g *securityGroup) error {
	for p := range n.ports.all() {
		if slices.Contains(p.Groups, g.ID) {
			return conflict("Security Group %s in use.", g.ID).as("SecurityGroupInUse")
		}
	}
	if n.defaultGroups[g.ProjectID] == g {
		return conflict("Insufficient rights for removing default security group.").as("SecurityGroupCannotRemoveDefault")
	}
	return nil
}

// destroyGroup takes with it the rules of other groups that name this one.
func (n *neutron) destroyGroup(g *securityGroup) {
	for r := range n.rules.all() {
		if r.group == g || string(r.RemoteGroup) == g.ID {
			n.destroyRule(r)
		}
	}
	n.groups.remove(g)
}

func (n *neutron) defineRules() {
	n.rules = collection[*rule]{
		key: "security_group_rule", title: "SecurityGroupRule",
		filters: map[string]filter[*rule]{
			"port_range_min": func(r *rule, values []string) bool { return slices.Contains(values, portText(r.PortMin)) },
			"port_range_max": func(r *rule, values []string) bool { return slices.Contains(values, portText(r.PortMax)) },
		},
		checkBulk: checkBulkRules,
		create:    n.createRule,
		destroy:   n.destroyRule,
	}
}

func checkBulkRules(bodies []json.RawMessage) error {
	groups := map[string]bool{}
	for _, body := range bodies {
		var in struct {
			GroupID string `json:"security_group_id"`
		}
		_ = json.Unmarshal(body, &in) // Creating the rule reports a bad body.
		groups[in.GroupID] = true
	}
	if len(groups) > 1 {
		return badRequest("Only allowed to update rules for one security profile at a time").as("SecurityGroupNotSingleGroupRules")
	}
	return nil
}

func (n *neutron) createRule(r *request, base standard, body []byte) (*rule, error) {
	var in struct {
		ruleFields
		Protocol json.RawMessage `json:"protocol"` // A name or a number.
	}
	if err := decodeStrict(body, &in); err != nil {
		return nil, err
	}
	fields := in.ruleFields
	if text := strings.ToLower(strings.Trim(string(in.Protocol), `"`)); text != "null" {
		fields.Protocol = nullable(text)
	}
	if err := cmp.Or(fields.normalize(), fields.checkPorts()); err != nil {
		return nil, err
	}
	g, err := n.groups.find(r, fields.GroupID)
	if err == nil && fields.RemoteGroup != "" {
		_, err = n.groups.find(r, string(fields.RemoteGroup))
	}
	if err != nil {
		return nil, err
	}
	meaning := fields.meaning()
	for _, other := range g.Rules {
		if other.meaning() == meaning {
			return nil, conflict("Security group rule already exists. Rule id is %s.", other.ID).as("SecurityGroupRuleExists")
		}
	}
	n.touch(g)
	return n.addRule(base, g, fields), nil
}

func (n *neutron) addRule(base standard, g *securityGroup, fields ruleFields) *rule {
	base.Revision, fields.GroupID = 0, g.ID
	r := &rule{base, fields, g}
	g.Rules = append(g.Rules, r)
	return n.rules.add(r)
}

func (n *neutron) destroyRule(r *rule) {
	r.group.Rules = without(r.group.Rules, r)
	n.touch(r.group)
	n.rules.remove(r)
}

var protocolNumbers = map[nullable]int{
	"icmp": 1, "igmp": 2, "ipip": 4, "tcp": 6, "egp": 8, "udp": 17, "dccp": 33, "ipv6-encap": 41, "ipv6-route": 43,
	"ipv6-frag": 44, "rsvp": 46, "gre": 47, "esp": 50, "ah": 51, "icmpv6": 58, "ipv6-icmp": 58, "ipv6-nonxt": 59,
	"ipv6-opts": 60, "ospf": 89, "vrrp": 112, "pgm": 113, "sctp": 132, "udplite": 136,
}

const (
	anyProtocol     = -1
	unknownProtocol = -2
)

func (f *ruleFields) protocolNumber() int {
	if f.Protocol == "" {
		return anyProtocol
	}
	if number, known := protocolNumbers[f.Protocol]; known {
		return number
	}
	if number, err := strconv.ParseUint(string(f.Protocol), 10, 8); err == nil {
		return int(number)
	}
	return unknownProtocol
}

// normalize checks the rule and rewrites it as Neutron stores it, which is not always as it was sent.
func (f *ruleFields) normalize() error {
	f.EtherType = cmp.Or(f.EtherType, "IPv4")
	switch protocol := f.protocolNumber(); {
	case f.Direction != "ingress" && f.Direction != "egress":
		return badRequest("Invalid input for direction. Reason: %s is not in valid_values.", f.Direction)
	case !slices.Contains(etherTypes, f.EtherType):
		return badRequest("Invalid input for ethertype. Reason: %s is not in valid_values.", f.EtherType)
	case protocol == unknownProtocol:
		return badRequest("Security group rule protocol %s not supported.", f.Protocol).as("SecurityGroupRuleInvalidProtocol")
	case protocol == 58 && f.EtherType == "IPv4":
		return badRequest("Invalid ethertype IPv4 for protocol %s.", f.Protocol).as("SecurityGroupEthertypeConflictWithProtocol")
	case f.RemoteRange != "" && f.RemoteGroup != "":
		return badRequest("Only one of remote_ip_prefix or remote_group_id or remote_address_group_id may be provided.").as("SecurityGroupMultipleRemoteEntites")
	case f.EtherType == "IPv6" && (f.Protocol == "icmp" || f.Protocol == "icmpv6"):
		f.Protocol = "ipv6-icmp"
	case f.EtherType == "IPv6" && f.Protocol == "1":
		f.Protocol = "58"
	}
	if f.RemoteRange != "" {
		prefix, err := parseRange(string(f.RemoteRange))
		if err != nil {
			return badRequest("Invalid CIDR %s given as IP prefix.", f.RemoteRange).as("InvalidCIDR")
		}
		if prefix.Addr().Is4() != (f.EtherType == "IPv4") {
			return badRequest("Conflicting value ethertype %s for CIDR %s", f.EtherType, prefix).as("SecurityGroupRuleParameterConflict")
		}
		f.RemoteRange = nullable(prefix.String())
	}
	if f.Protocol != "" && portText(f.PortMin) == "1" && portText(f.PortMax) == "65535" {
		f.PortMin, f.PortMax = nil, nil
	}
	return nil
}

func (f *ruleFields) checkPorts() error {
	if f.PortMin == nil && f.PortMax == nil {
		return nil
	}
	switch f.protocolNumber() {
	case anyProtocol:
		return badRequest("Must also specify protocol if port range is given.").as("SecurityGroupProtocolRequiredWithPorts")
	case 1, 58: // ICMP's type and code.
		if f.PortMin == nil || *f.PortMin > 255 || f.PortMax != nil && *f.PortMax > 255 {
			return badRequest("Invalid value for ICMP type or code. It must be 0 to 255.").as("SecurityGroupInvalidIcmpValue")
		}
	case 6, 17, 33, 132, 136:
		if f.PortMin == nil || f.PortMax == nil || *f.PortMin < 1 || *f.PortMin > *f.PortMax || *f.PortMax > 65535 {
			return badRequest("For TCP/UDP protocols, port_range_min must be <= port_range_max").as("SecurityGroupInvalidPortRange")
		}
	default:
		return badRequest("Port range cannot be specified for protocol %s.", f.Protocol).as("SecurityGroupInvalidProtocolForPort")
	}
	return nil
}

// meaning is equal for rules that count as duplicates.
func (f *ruleFields) meaning() [7]string {
	remote := string(f.RemoteRange)
	if strings.HasSuffix(remote, "/0") {
		remote = ""
	}
	return [...]string{f.Direction, f.EtherType, strconv.Itoa(f.protocolNumber()), portText(f.PortMin), portText(f.PortMax), remote, string(f.RemoteGroup)}
}

func portText(port *int) string {
	if port == nil {
		return ""
	}
	return strconv.Itoa(*port)
}
