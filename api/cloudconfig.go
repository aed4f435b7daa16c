package api

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"kubestead/internal/suggest"
)

// classSection is the one section of cloud.conf that has a name after it.
const classSection = "LoadBalancerClass"

// optionKind says what an option of cloud.conf takes.
type optionKind int

const (
	textOption optionKind = iota
	listOption
	boolOption
	numberOption
	durationOption
	// A loginOption is kubestead's to write.
	loginOption
)

// cloudOptions has every option that the cloud controller or Cinder's plugin reads, by section, but for Route.
// Both pass over one that they do not know, so a slip would otherwise go unseen.
func cloudOptions() map[string]map[string]optionKind {
	const placement = "floating-network-id floating-subnet-id floating-subnet floating-subnet-tags network-id subnet-id member-subnet-id"
	sections := map[string]map[string]optionKind{}
	for section, kinds := range map[string]map[optionKind]string{
		"Global": {
			textOption: "auth-url region os-endpoint-type", boolOption: "tls-insecure",
			loginOption: `username user-id password token tenant-id tenant-name domain-id domain-name tenant-domain-id tenant-domain-name
				user-domain-id user-domain-name trust-id trustee-id trustee-password application-credential-id application-credential-name
				application-credential-secret use-clouds clouds-file cloud ca-file cert-file key-file`,
		},
		"Networking": {textOption: "address-sort-order", listOption: "public-network-name internal-network-name", boolOption: "ipv6-support-disabled"},
		"LoadBalancer": {
			textOption: placement + ` lb-version lb-method lb-provider node-selector flavor-id availability-zone ingress-hostname-suffix
				container-store default-tls-container-ref`,
			boolOption:     "enabled create-monitor manage-security-groups internal-lb cascade-delete enable-ingress-hostname provider-requires-serial-api-calls",
			numberOption:   "monitor-max-retries monitor-max-retries-down max-shared-lb",
			durationOption: "monitor-delay monitor-timeout",
		},
		classSection:   {textOption: placement},
		"Metadata":     {textOption: "search-order", durationOption: "request-timeout"},
		"BlockStorage": {boolOption: "rescan-on-resize ignore-volume-az ignore-volume-microversion", numberOption: "node-volume-attach-limit"},
	} {
		sections[section] = map[string]optionKind{}
		for kind, names := range kinds {
			for name := range strings.FieldsSeq(names) {
				sections[section][name] = kind
			}
		}
	}
	return sections
}

// SplitCloudSection takes apart a key of cloudConfig such as `LoadBalancerClass "internal"`. The quotes are optional.
func SplitCloudSection(key string) (section, name string) {
	section, name, _ = strings.Cut(key, " ")
	return section, strings.Trim(name, `" `)
}

func (v *validator) cloudConfig() {
	sections := cloudOptions()
	for _, key := range slices.Sorted(maps.Keys(v.OpenStack.CloudConfig)) {
		path := KeyPath("openstack.cloudConfig", key)
		section, name := SplitCloudSection(key)
		switch {
		case !v.printable(path, key):
		case section == "Route":
			v.Add(path, "the controller's routes need address pairs that apply would remove, and keep destroy from deleting the router; use a pod network that tunnels")
		case sections[section] == nil:
			v.Add(path, "cloud.conf has no such section%s", suggest.Hint(section, slices.Sorted(maps.Keys(sections))))
		case section == classSection && name == "":
			v.Add(path, "needs a name, as in %s internal", classSection)
		case section != classSection && section != key:
			v.Add(path, "takes no name; write %s", section)
		default:
			options := v.OpenStack.CloudConfig[key]
			for _, option := range slices.Sorted(maps.Keys(options)) {
				v.cloudOption(KeyPath(path, option), sections, section, option, options[option])
			}
		}
	}
}

func (v *validator) cloudOption(path string, sections map[string]map[string]optionKind, section, option string, values []string) {
	kind, known := sections[section][option]
	switch {
	case !v.printable(path, option+strings.Join(values, "")):
	case !known:
		hint := suggest.Hint(option, slices.Sorted(maps.Keys(sections[section])))
		for _, other := range slices.Sorted(maps.Keys(sections)) {
			if _, has := sections[other][option]; has {
				hint = "; it belongs in " + other
				break
			}
		}
		v.Add(path, "%s has no such option%s", section, hint)
	case kind == loginOption:
		v.Add(path, "the cluster's login is an application credential, and comes with its certificates from clouds.yaml; choose another with openstack.clusterCloud")
	case kind != listOption && len(values) > 1:
		v.Add(path, "takes one value")
	case len(values) == 1 && kind.lacks(values[0]) != "":
		v.Add(path, "takes %s, not %.80q", kind.lacks(values[0]), values[0])
	}
}

// lacks describes the values of this kind if value is not one, which would stop the controller from starting.
func (k optionKind) lacks(value string) string {
	_, notNumber := strconv.ParseUint(value, 10, 31)
	_, notDuration := time.ParseDuration(value)
	switch {
	case k == boolOption && !slices.Contains([]string{"true", "false", "yes", "no", "on", "off", "1", "0"}, strings.ToLower(value)):
		return "true or false"
	case k == numberOption && notNumber != nil:
		return "a whole number"
	case k == durationOption && notDuration != nil:
		return "a time such as 5s"
	}
	return ""
}
