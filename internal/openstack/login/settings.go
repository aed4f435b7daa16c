package login

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kubestead/internal/suggest"
	"kubestead/internal/yamldoc"
)

// regionMark stands for the region in a URL.
const regionMark = "{region_name}"

// variablesSource is the source of a login that is made of variables.
const variablesSource = "the OS_ variables"

// settings are the keys of one login, from all its layers, with - spelled _.
type settings struct {
	source, region string
	// auth holds the keys under auth, and outer those beside it.
	auth, outer map[string]*yamldoc.Node
}

func findSettings(r Request, env environ) (*settings, error) {
	name, region := cmp.Or(r.Cloud, env["OS_CLOUD"]), cmp.Or(r.Region, r.caller.Settings.Get("region_name").String(), env["OS_REGION_NAME"])
	if env["OS_AUTH_URL"] != "" && (name == "" || name == cmp.Or(env["OS_CLOUD_NAME"], "envvars")) {
		s := &settings{source: variablesSource, region: region, auth: map[string]*yamldoc.Node{}, outer: map[string]*yamldoc.Node{}}
		for variable := range env {
			if key, ok := strings.CutPrefix(variable, "OS_"); ok {
				s.fill(env, strings.ToLower(key))
			}
		}
		s.override(r.caller.Settings)
		return s, nil
	}

	files, err := readFiles(r.Dirs, env)
	if err != nil {
		return nil, err
	}
	s := &settings{auth: map[string]*yamldoc.Node{}, outer: map[string]*yamldoc.Node{}}
	entry := r.caller.Settings
	if name == "" && r.caller.standsAlone() {
		s.source = entry.At.File
	} else if name, entry, err = files.entry(name); err != nil {
		return nil, err
	} else {
		s.source = fmt.Sprintf("cloud %q in %s", name, entry.At.File)
	}
	s.lay(files.profile(cmp.Or(entry.Get("profile").String(), entry.Get("cloud").String())))
	s.lay(entry)
	if err := s.chooseRegion(region); err != nil {
		return nil, fmt.Errorf("%s: %w", s.source, err)
	}
	s.override(r.caller.Settings)
	// Variables only fill gaps, and never say who logs in or where: an old openrc must not redirect a named cloud.
	for _, key := range []string{"password", "token", "application_credential_secret", "secret_key", "security_token", "cacert", "cert", "key"} {
		s.fill(env, key)
	}
	if s.node("endpoint_type") == nil {
		s.fill(env, "interface")
	}
	return s, nil
}

// fill takes key from its variable, unless it has a value.
func (s *settings) fill(env environ, key string) {
	if name := variable(key); s.node(key) == nil {
		s.outer[key] = &yamldoc.Node{Kind: yamldoc.Scalar, Text: env[name], At: yamldoc.Position{File: name}}
	}
}

func variable(key string) string { return "OS_" + strings.ToUpper(key) }

func normalize(key string) string { return strings.ReplaceAll(key, "-", "_") }

// lay puts a stronger layer over the settings so far.
func (s *settings) lay(layer *yamldoc.Node) {
	put := func(into map[string]*yamldoc.Node, from *yamldoc.Node) {
		if from.Is(yamldoc.Map) {
			for _, f := range from.Fields {
				into[normalize(f.Key)] = f.Value
			}
		}
	}
	put(s.outer, layer)
	put(s.auth, layer.Get("auth"))
}

// chooseRegion settles the region and lays its own values on top.
func (s *settings) chooseRegion(wanted string) error {
	regions := s.outer["regions"].Elements()
	if len(regions) == 0 {
		s.region = cmp.Or(wanted, s.get("region_name"))
		return nil
	}
	names := make([]string, len(regions))
	for i, region := range regions {
		names[i] = cmp.Or(region.String(), region.Get("name").String())
	}
	if wanted == "" && slices.Contains(names, s.get("region_name")) {
		wanted = s.get("region_name")
	}
	s.region = cmp.Or(wanted, names[0])
	i := slices.Index(names, s.region)
	if i < 0 {
		return fmt.Errorf("there is no region %q among %s%s", s.region, strings.Join(names, ", "), suggest.Hint(s.region, names))
	}
	s.lay(regions[i].Get("values"))
	return nil
}

// node returns the first of keys that has a value. Beside auth, project and domain keys are the stronger.
func (s *settings) node(keys ...string) *yamldoc.Node {
	places := []map[string]*yamldoc.Node{s.auth, s.outer}
	if key := keys[0]; strings.HasPrefix(key, "project_") || strings.Contains(key, "domain_") {
		slices.Reverse(places)
	}
	for _, place := range places {
		for _, key := range keys {
			if n := place[normalize(key)]; n.String() != "" {
				return n
			}
		}
	}
	return nil
}

func (s *settings) get(keys ...string) string { return s.node(keys...).String() }

// name spells key as the user would have.
func (s *settings) name(key string) string {
	if s.source == variablesSource {
		return variable(key)
	}
	return key
}

func (s *settings) missing(key string) error {
	switch {
	case s.source == variablesSource:
		return fmt.Errorf("%s is not set", variable(key))
	case key == "password" || key == "token" || key == "application_credential_secret":
		return fmt.Errorf("auth.%s is missing; put it there or in secure.yaml, or set %s", key, variable(key))
	}
	return fmt.Errorf("auth.%s is missing", key)
}
