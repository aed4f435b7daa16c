package ansible

import (
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/yamldoc"
)

// withCommon adds the parameters that every module takes, and so every member of the action group.
func withCommon(own ...parameter) []parameter {
	return append(own, []parameter{
		{name: "name"}, {name: "state"}, {name: "wait", read: boolean}, {name: "timeout"}, {name: "allow_disruption", read: boolean},
		{name: "cloud"}, {name: "auth", read: dict}, {name: "auth_type"}, {name: "region_name"}, {name: "api_timeout"},
		{name: "validate_certs", aliases: []string{"verify"}, read: boolean},
		{name: "ca_cert", aliases: []string{"cacert"}},
		{name: "client_cert", aliases: []string{"cert"}},
		{name: "client_key", aliases: []string{"key"}},
		{name: "interface", aliases: []string{"endpoint_type"}},
		{name: "sdk_log_path"}, {name: "sdk_log_level"},
	}...)
}

// common has those of them that are not just handed to the login.
type common struct {
	Name            string    `json:"name"`
	State           api.State `json:"state"`
	Wait            *bool     `json:"wait"`
	Timeout         *int      `json:"timeout"`
	AllowDisruption bool      `json:"allow_disruption"`
	Region          string    `json:"region_name"`
	Interface       string    `json:"interface"`
	LogPath         string    `json:"sdk_log_path"`
	LogLevel        string    `json:"sdk_log_level"`
}

func (c *common) absent() bool { return c.State == api.Absent }

func (t *task) readCommon() error {
	problems, _ := decode(t.values, &t.common, false)
	choose := func(name, value string, choices ...string) {
		if value != "" && !slices.Contains(choices, value) {
			problems.Add("", "value of %s must be one of: %s, got: %s", name, strings.Join(choices, ", "), value)
		}
	}
	choose("state", string(t.State), t.State.Values()...)
	choose("interface", t.Interface, "public", "internal", "admin")
	choose("sdk_log_level", t.LogLevel, "ERROR", "WARN", "INFO", "DEBUG")
	switch cloud := t.values.Get("cloud"); {
	case cloud.Is(yamldoc.List):
		problems.Add("cloud", "must be the name of an entry of clouds.yaml, or such an entry")
	case cloud.Is(yamldoc.Map):
		for _, k := range loginKeys {
			if name := k.parameter; t.values.Get(name) != nil && (name != "interface" || t.Interface != "public") {
				problems.Add(name, "cannot be given beside a cloud that is a dictionary; put it in there")
			}
		}
	}
	return problems.Err()
}
