package ansible

import (
	"context"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/login"
	"kubestead/internal/yamldoc"
)

// loginKeys are the parameters that stand for keys of clouds.yaml.
var loginKeys = []struct{ parameter, key string }{
	{"auth", "auth"}, {"auth_type", "auth_type"}, {"region_name", "region_name"}, {"api_timeout", "api_timeout"}, {"validate_certs", "verify"},
	{"ca_cert", "cacert"}, {"client_cert", "cert"}, {"client_key", "key"}, {"interface", "interface"},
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
		for _, k := range loginKeys {
			if value := t.values.Get(k.parameter); !value.Is(yamldoc.Scalar) || value.Text != "" {
				put(settings, k.key, value)
			}
		}
		if t.Interface == "" && t.module.defaultInterface != "" {
			put(settings, "interface", text(t.module.defaultInterface))
		}
	}
	return engine.WithListener(login.WithCaller(ctx, login.Caller{Settings: settings, Wrap: t.logCalls}), t.logEvent)
}
