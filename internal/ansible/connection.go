package ansible

import (
	"context"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/openstack/login"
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

// loginKeys are the parameters that stand for keys of clouds.yaml.
var loginKeys = [][2]string{
	{"auth", "auth"}, {"auth_type", "auth_type"}, {"region_name", "region_name"}, {"api_timeout", "api_timeout"}, {"validate_certs", "verify"},
	{"ca_cert", "cacert"}, {"client_cert", "cert"}, {"client_key", "key"}, {"interface", "interface"},
}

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
		for _, key := range loginKeys {
			if name := key[0]; t.values.Get(name) != nil && (name != "interface" || t.Interface != "public") {
				problems.Add(name, "cannot be given beside a cloud that is a dictionary; put it in there")
			}
		}
	}
	return problems.Err()
}

// cloudName is the entry of clouds.yaml that the task's settings are laid over, if it names one.
func (t *task) cloudName() string {
	cloud := t.values.Get("cloud")
	return cloud.String() + cloud.Get("cloud").String()
}

// connected gives the task's connection options and its log to all work under the context that it returns.
func (t *task) connected(ctx context.Context) context.Context {
	settings := t.values.Get("cloud")
	if !settings.Is(yamldoc.Map) {
		settings = newMap()
		for _, key := range loginKeys {
			if value := t.values.Get(key[0]); !value.Is(yamldoc.Scalar) || value.Text != "" {
				put(settings, key[1], value)
			}
		}
		if t.Interface == "" && t.module.defaultInterface != "" {
			put(settings, "interface", text(t.module.defaultInterface))
		}
	}
	return engine.WithListener(login.WithCaller(ctx, login.Caller{Settings: settings, Wrap: t.logCalls}), t.logEvent)
}

const masked = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"

func (t *task) findSecrets() {
	var walk func(key string, n *yamldoc.Node)
	walk = func(key string, n *yamldoc.Node) {
		secret := key == "sk" || key == "key" || slices.ContainsFunc([]string{"password", "passcode", "secret", "token", "_key"}, func(end string) bool { return strings.HasSuffix(key, end) })
		if secret && n.String() != "" {
			t.secrets = append(t.secrets, n.Text)
		}
		for _, inner := range n.Keys() {
			walk(inner, n.Get(inner))
		}
	}
	for _, name := range []string{"auth", "cloud", "client_key"} {
		walk(name, t.values.Get(name))
	}
}

func (t *task) withoutSecrets(message string) string {
	for _, secret := range t.secrets {
		message = strings.ReplaceAll(message, secret, masked)
	}
	return message
}
