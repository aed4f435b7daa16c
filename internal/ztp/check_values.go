package ztp

import (
	"encoding/json"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"kubestead/api"
)

// A rule says what is wrong with a value, or nothing.
type rule func(text string) string

func ruleOf(problem string, accepts func(string) bool) rule {
	return func(text string) string {
		if accepts(text) {
			return ""
		}
		return problem
	}
}

func oneOf(choices ...string) rule {
	return func(text string) string {
		if slices.Contains(choices, text) {
			return ""
		}
		return "is none of " + strings.Join(choices, ", ")
	}
}

var (
	isAddress = ruleOf("is not an IP address, such as 192.0.2.10", func(text string) bool {
		address, err := netip.ParseAddr(text)
		return err == nil && address.Zone() == ""
	})
	// A name server or a next hop may be link-local, with its interface.
	isNeighbour = ruleOf("is not an IP address, such as 192.0.2.10", func(text string) bool {
		_, err := netip.ParseAddr(text)
		return err == nil
	})
	isRange = ruleOf("is not a range, such as 192.0.2.0/24", func(text string) bool {
		_, err := api.ParseRange(text)
		return err == nil
	})
	isMAC = ruleOf("is not a MAC address, such as 00:00:5e:00:53:01", func(text string) bool {
		mac, err := net.ParseMAC(text)
		return err == nil && len(mac) == 6 && text[2] == ':'
	})
	isNamespace = ruleOf("cannot name a namespace, which takes at most 63 of a-z, 0-9 and inner hyphens", func(text string) bool {
		return len(validation.IsDNS1123Label(text)) == 0
	})
	isResourceName = ruleOf("cannot name a resource, which takes a-z, 0-9 and inner hyphens and dots", func(text string) bool {
		return len(validation.IsDNS1123Subdomain(text)) == 0
	})
	isLabelValue = ruleOf("is not a label's value, which takes at most 63 letters, digits and inner - _ .", func(text string) bool {
		return len(content.IsLabelValue(text)) == 0
	})
	isBMCAddress = ruleOf("is not a controller's address, such as redfish-virtualmedia://192.0.2.10/redfish/v1/Systems/1", func(text string) bool {
		if !strings.Contains(text, "://") {
			text = "ipmi://" + text
		}
		u, err := url.Parse(text)
		return err == nil && u.Hostname() != "" && (strings.Trim(u.Hostname(), "0123456789.") != "" || isAddress(u.Hostname()) == "")
	})
)

// checkValues looks at names and addresses. It runs once the resources are known.
func (j *job) checkValues() {
	c := j.cluster.place
	j.check(isNamespace, c.field("clusterName"))
	j.check(isLabelValue, c.field("clusterLabels").children()...)
	j.check(isAddress, c.field("apiVIP"), c.field("ingressVIP"))
	j.check(isAddress, append(c.field("apiVIPs").items(), c.field("ingressVIPs").items()...)...)
	j.check(isRange, c.field("serviceNetwork").items()...)
	for _, network := range append(c.field("clusterNetwork").items(), c.field("machineNetwork").items()...) {
		j.check(isRange, network.field("cidr"))
	}
	j.checkJSON(c.field("ignitionConfigOverride"))

	names, macs := map[string]sighting{}, map[string]sighting{}
	for i := range j.cluster.Nodes {
		n := &j.cluster.Nodes[i]
		j.checkHostName(n, names)
		j.checkNode(n.place)
		if mac := n.place.field("bootMACAddress"); isMAC(n.BootMACAddress) == "" {
			if first, repeated := seenBefore(macs, strings.ToLower(n.BootMACAddress), mac, j.site); repeated {
				j.warn(mac, "%s is also the address of the node at %s", n.BootMACAddress, first)
			}
		}
	}
}

func (j *job) checkHostName(n *node, inCluster map[string]sighting) {
	at := n.place.field("hostName")
	j.check(isResourceName, at)
	if n.HostName == "" {
		j.fail(at, "is required")
		return
	}
	if first, repeated := seenBefore(inCluster, strings.ToLower(n.HostName), at, j.site); repeated {
		j.fail(at, "%q is also the name of the node at %s; on the hub they would be one", n.HostName, first)
		return
	}
	// A short name belongs to its site, and many sites have a master-0.
	name := n.HostName
	if !strings.Contains(name, ".") {
		name += " " + j.site.name()
	}
	if first, repeated := seenBefore(j.hosts, name, at, j.site); repeated {
		j.warn(at, "%q is also the name of another cluster's node, at %s", n.HostName, first)
	}
}

func (j *job) checkNode(n *place) {
	j.check(isBMCAddress, n.field("bmcAddress"))
	j.check(isMAC, n.field("bootMACAddress"))
	j.check(oneOf("UEFI", "UEFISecureBoot", "legacy"), n.field("bootMode"))
	j.check(oneOf("disabled", "metadata"), n.field("automatedCleaningMode"))
	j.checkJSON(n.field("installerArgs"))
	j.checkJSON(n.field("ignitionConfigOverride"))
	for _, nic := range n.field("nodeNetwork", "interfaces").items() {
		j.check(isMAC, nic.field("macAddress"))
	}
	config := n.field("nodeNetwork", "config")
	for _, nic := range config.field("interfaces").items() {
		for _, address := range append(nic.field("ipv4", "address").items(), nic.field("ipv6", "address").items()...) {
			// NMState takes the length with the address too.
			if ip := address.field("ip"); strings.Contains(ip.text(), "/") {
				j.check(isRange, ip)
			} else {
				j.check(isAddress, ip)
			}
		}
	}
	j.check(isNeighbour, config.field("dns-resolver", "config", "server").items()...)
	for _, route := range config.field("routes", "config").items() {
		j.check(isNeighbour, route.field("next-hop-address"))
	}
}

func (j *job) checkJSON(at *place) {
	if at.text() != "" && !json.Valid([]byte(at.text())) {
		j.warn(at, "is not JSON, which the hub expects here")
	}
}

// check reports each value that breaks the rule: as an error if it reaches the hub.
func (j *job) check(problemWith rule, places ...*place) {
	for _, at := range places {
		text := at.text()
		if text == "" {
			continue
		}
		switch problem := problemWith(text); {
		case problem == "":
		case isUnfilled(text):
			j.warn(at, "%.80q has a placeholder, which must be filled in before it reaches the hub", text)
		default:
			j.say(errorIf(j.carries(text)), at, "%.80q %s", text, problem)
		}
	}
}

// isUnfilled recognises <this> and ${this}, which tools fill in between the generator and the hub.
func isUnfilled(text string) bool {
	for _, marks := range [][2]string{{"<", ">"}, {"${", "}"}} {
		if _, rest, found := strings.Cut(text, marks[0]); found && strings.Contains(rest, marks[1]) {
			return true
		}
	}
	return false
}

// carries reports whether a value is in any of the resources.
func (j *job) carries(text string) bool {
	if j.texts == nil {
		j.texts = map[string]bool{}
		for _, resource := range j.resources {
			j.collectTexts(resource)
		}
	}
	return j.texts[text]
}

func (j *job) collectTexts(value any) {
	switch v := value.(type) {
	case object:
		for _, inner := range v {
			j.collectTexts(inner)
		}
	case []any:
		for _, inner := range v {
			j.collectTexts(inner)
		}
	case string, int64, float64:
		j.texts[textOf(v)] = true
	}
}
