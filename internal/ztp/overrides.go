package ztp

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"kubestead/internal/yamldoc"
)

// The keys that the installer takes in its overrides. It refuses any other, and ignores their case.
var (
	overrideKeys = strings.Fields(`apiVersion baseDomain metadata proxy networking compute controlPlane arbiter platform
		bootstrapInPlace fips cpuPartitioningMode pullSecret sshKey additionalTrustBundle additionalTrustBundlePolicy
		imageContentSources imageDigestSources capabilities featureSet featureGates osImageStream`)
	networkingKeys = []string{"networkType", "clusterNetwork", "machineNetwork", "serviceNetwork"}
)

// overrides is installConfigOverrides. The text is what the user wrote for as long as nothing has changed.
type overrides struct {
	text   string
	values object
}

func (o *overrides) encode() {
	o.text = ""
	if len(o.values) > 0 {
		o.text = toJSON(o.values)
	}
}

// parseOverrides reads installConfigOverrides, and takes user-managed networking out of it.
func (r *report) parseOverrides(at *place) (o overrides, userManaged *bool) {
	o = overrides{strings.TrimLeft(at.text(), " \t\r\n"), object{}}
	if o.text == "" {
		return o, nil
	}
	decoder := json.NewDecoder(strings.NewReader(o.text))
	decoder.UseNumber()
	switch err := decoder.Decode(&o.values); {
	case o.text[0] != '{':
		r.fail(at, `must be a JSON object, such as {"fips": true}`)
	case err != nil:
		r.fail(at, "is not valid JSON: %v", err)
	case strings.TrimSpace(o.text[decoder.InputOffset():]) != "":
		r.fail(at, "is not valid JSON: there is more after the closing brace")
	default:
		userManaged = r.takeUserManaged(at, &o)
		return o, userManaged
	}
	return overrides{values: object{}}, nil
}

func (r *report) takeUserManaged(at *place, o *overrides) (userManaged *bool) {
	for _, section := range keysLike(o.values, "networking") {
		networking, ok := o.values[section].(object)
		if !ok {
			r.fail(at, "%s must be a JSON object", section)
		}
		for _, key := range keysLike(networking, userManagedKey) {
			truth, err := (&yamldoc.Node{Text: strings.Trim(toJSON(networking[key]), `"`)}).Bool()
			if err != nil {
				r.fail(at, "%s.%s: %v", section, key, err)
			} else if userManaged != nil && *userManaged != truth {
				r.fail(at, "says that user-managed networking is both true and false")
			}
			userManaged = &truth
			if delete(networking, key); len(networking) == 0 {
				delete(o.values, section)
			}
			o.encode()
		}
	}
	return userManaged
}

func keysLike(o object, name string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o)), func(key string) bool { return !strings.EqualFold(key, name) })
}

// readOverrides works out the installer's annotation. Its text is the generator's to the byte, since the hub
// takes any change to it for a new configuration.
func (r *report) readOverrides(c *cluster) {
	at := c.place.field("installConfigOverrides")
	var o overrides
	o, c.userManaged = r.parseOverrides(at)
	if c.CPUPartitioning == "AllNodes" {
		o.values["cpuPartitioningMode"] = c.CPUPartitioning
		o.encode()
	}
	c.InstallConfigOverrides = o.text

	sections := keysLike(o.values, "networking")
	if len(sections) == 0 && len(o.values) > 0 {
		c.NetworkType = `{"networking":{"networkType":` + toJSON(c.networkPlugin) + "}," + o.text[1:]
		return
	}
	networking := object{}
	for _, section := range sections {
		maps.Copy(networking, get[object](o.values, section))
		delete(o.values, section)
	}
	for _, key := range keysLike(networking, "networkType") {
		if networking[key] != c.networkPlugin {
			r.warn(at, "networking.%s gives way to the cluster's networkType, %s", key, c.networkPlugin)
		}
		delete(networking, key)
	}
	networking["networkType"], o.values["networking"] = c.networkPlugin, networking
	c.NetworkType = toJSON(o.values)
}

// checkAnnotation looks at the overrides as they reach the installer.
func (r *report) checkAnnotation(at *place, annotation string) {
	var sections map[string]json.RawMessage
	if err := json.Unmarshal([]byte(annotation), &sections); err != nil {
		r.fail(at, "the installer's overrides are not a JSON object: %v", err)
	}
	check := func(prefix, key string, known []string) {
		if !slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, key) }) {
			r.fail(at, "the installer refuses the key %.80q in its overrides%s", prefix+key, r.hint(key, known))
		}
	}
	for _, section := range slices.Sorted(maps.Keys(sections)) {
		check("", section, overrideKeys)
		var networking map[string]json.RawMessage
		if strings.EqualFold(section, "networking") && json.Unmarshal(sections[section], &networking) == nil {
			for _, key := range slices.Sorted(maps.Keys(networking)) {
				check(section+".", key, networkingKeys)
			}
		}
	}
}
