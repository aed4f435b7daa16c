package magnum

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/managed/reconcile"
)

// setting is a field that a spec gives.
type setting struct {
	// key is its name in a file, and field that in the API.
	key, field string
	// wanted and current are text, a number, a boolean or Labels. Empty text stands for no value.
	wanted, current any
}

type settings []setting

// add passes over a field that was left out.
func (all *settings) add[T any](key, field string, wanted, current *T) {
	if wanted != nil {
		*all = append(*all, setting{key, field, *wanted, reconcile.Value(current)})
	}
}

// given is for a field whose empty text means that it was left out.
func given[T ~string](text T) *string {
	if text == "" {
		return nil
	}
	return new(string(text))
}

func templateSettings(s *api.MagnumTemplateSpec, t *Template) (all settings) {
	all.add("coe", "coe", given(s.COE), &t.COE)
	all.add("imageID", "image_id", given(s.ImageID), &t.ImageID)
	all.add("flavorID", "flavor_id", s.FlavorID, t.FlavorID)
	all.add("masterFlavorID", "master_flavor_id", s.MasterFlavorID, t.MasterFlavorID)
	all.add("keypairID", "keypair_id", s.KeypairID, t.KeypairID)
	all.add("externalNetworkID", "external_network_id", given(s.ExternalNetworkID), t.ExternalNetworkID)
	all.add("fixedNetwork", "fixed_network", s.FixedNetwork, t.FixedNetwork)
	all.add("fixedSubnet", "fixed_subnet", s.FixedSubnet, t.FixedSubnet)
	all.add("dnsNameserver", "dns_nameserver", withoutSpaces(s.DNSNameserver), withoutSpaces(t.DNSNameserver))
	all.add("networkDriver", "network_driver", given(s.NetworkDriver), t.NetworkDriver)
	all.add("volumeDriver", "volume_driver", given(s.VolumeDriver), t.VolumeDriver)
	all.add("dockerStorageDriver", "docker_storage_driver", given(s.DockerStorageDriver), t.DockerStorageDriver)
	all.add("dockerVolumeSize", "docker_volume_size", s.DockerVolumeSize, t.DockerVolumeSize)
	all.add("serverType", "server_type", given(s.ServerType), t.ServerType)
	all.add("httpProxy", "http_proxy", s.HTTPProxy, t.HTTPProxy)
	all.add("httpsProxy", "https_proxy", s.HTTPSProxy, t.HTTPSProxy)
	all.add("noProxy", "no_proxy", s.NoProxy, t.NoProxy)
	all.add("insecureRegistry", "insecure_registry", s.InsecureRegistry, t.InsecureRegistry)
	all.add("isFloatingIPEnabled", "floating_ip_enabled", s.IsFloatingIPEnabled, &t.FloatingIPEnabled)
	all.add("isMasterLBEnabled", "master_lb_enabled", s.IsMasterLBEnabled, &t.MasterLBEnabled)
	all.add("isPublic", "public", s.IsPublic, &t.Public)
	all.add("isRegistryEnabled", "registry_enabled", s.IsRegistryEnabled, &t.RegistryEnabled)
	all.add("isTLSDisabled", "tls_disabled", s.IsTLSDisabled, &t.TLSDisabled)
	if s.Labels != nil {
		all.add("labels", "labels", new(Labels(s.Labels)), &t.Labels)
	}
	return all
}

func withoutSpaces(list *string) *string {
	if list == nil {
		return nil
	}
	return new(strings.ReplaceAll(*list, " ", ""))
}

// fixedSettings are those of a cluster that no call can change, but for its labels.
func fixedSettings(s *api.MagnumClusterSpec, c *Cluster) (all settings) {
	all.add("flavorID", "flavor_id", given(s.FlavorID), c.FlavorID)
	all.add("masterFlavorID", "master_flavor_id", given(s.MasterFlavorID), c.MasterFlavorID)
	all.add("keypair", "keypair", given(s.Keypair), c.Keypair)
	all.add("discoveryURL", "discovery_url", given(s.DiscoveryURL), c.DiscoveryURL)
	all.add("isFloatingIPEnabled", "floating_ip_enabled", s.IsFloatingIPEnabled, c.FloatingIPEnabled)
	return all
}

func differences(s *api.MagnumTemplateSpec, t *Template) settings {
	return templateSettings(s, t).unmet()
}

func (all settings) unmet() settings {
	return slices.DeleteFunc(all, func(s setting) bool {
		if labels, ok := s.wanted.(Labels); ok {
			return len(s.current.(Labels).differences(labels)) == 0
		}
		return s.wanted == s.current
	})
}

func (all settings) fields() fields {
	values := fields{}
	for _, s := range all {
		if values[s.field] = s.wanted; s.wanted == "" {
			values[s.field] = nil
		}
	}
	return values
}

func (all settings) String() string {
	parts := make([]string, len(all))
	for i, s := range all {
		parts[i] = fmt.Sprintf("%s: %s → %s", s.key, show(s.current), show(s.wanted))
		if labels, ok := s.wanted.(Labels); ok {
			parts[i] = "labels: " + strings.Join(s.current.(Labels).differences(labels), ", ")
		}
	}
	return strings.Join(parts, "; ")
}

func show(value any) string {
	if value == 0 {
		value = ""
	}
	return cmp.Or(hidePasswords(fmt.Sprint(value)), "none")
}

type patchStep struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// patch writes values as Magnum takes them, which is as text or whole numbers only.
func (all settings) patch() []patchStep {
	steps := make([]patchStep, len(all))
	for i, s := range all {
		steps[i] = patchStep{"replace", "/" + s.field, s.wanted}
		switch value := s.wanted.(type) {
		case bool:
			steps[i].Value = map[bool]string{true: "True", false: "False"}[value]
		case Labels:
			// Magnum wants a Python literal, and a JSON object of strings is one.
			text, _ := json.Marshal(value)
			steps[i].Value = string(text)
		case string:
			if value == "" {
				steps[i] = patchStep{Op: "remove", Path: "/" + s.field}
			}
		}
	}
	return steps
}
