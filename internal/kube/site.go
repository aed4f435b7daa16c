package kube

import (
	"context"
	"maps"
	"slices"
	"strings"

	"kubestead/internal/host"
)

const (
	// proxyFile is read by systemd and by the shell. A proxy's URL may hold a password.
	proxyFile = "/etc/kubestead/proxy.env"
	// withProxy starts the scripts that reach out from the node. kubeadm runs
	// without it, or it would hand the proxy to every pod that it makes.
	withProxy   = `if [ -f ` + proxyFile + ` ]; then set -a; . ` + proxyFile + `; set +a; fi`
	cloudCAFile = "/etc/kubernetes/cloud-ca.crt"
)

// proxyEnvironment is empty without a proxy. Programs disagree about letter case.
func (p *planner) proxyEnvironment(direct ...string) map[string]string {
	if !p.spec.Proxy.Set() {
		return nil
	}
	environment := map[string]string{}
	for name, value := range map[string]string{
		"http_proxy": p.spec.Proxy.HTTP, "https_proxy": p.spec.Proxy.HTTPS, "no_proxy": strings.Join(p.spec.NoProxy(direct...), ","),
	} {
		if value != "" {
			environment[name], environment[strings.ToUpper(name)] = value, value
		}
	}
	return environment
}

// sitePart tells the node of the proxy and of more CAs, before it fetches anything.
func (p *planner) sitePart() part {
	environment := p.proxyEnvironment()
	return part{name: partSite, settings: settings(environment, p.spec.TrustBundle), script: func(_ context.Context, l *Link) (*host.Script, error) {
		s := new(host.Script)
		if environment == nil {
			s.Command("rm", "-f", proxyFile)
		} else {
			var text strings.Builder
			for _, name := range slices.Sorted(maps.Keys(environment)) {
				// Only a URL can hold a quote, and there it may be escaped.
				text.WriteString(name + "='" + strings.ReplaceAll(environment[name], "'", "%27") + "'\n")
			}
			s.Write(host.File{Path: proxyFile, Mode: 0o600, Content: text.String()})
		}
		trust, err := l.State.System.Trust(p.spec.TrustBundle)
		if err != nil {
			return nil, err
		}
		return s.Shell(trust.String()), nil
	}}
}

// cloudCAPart hands on the CA of the cloud's APIs, for a controller of the user's to mount.
func (p *planner) cloudCAPart() part {
	file := host.File{Path: cloudCAFile, Mode: 0o644, Content: string(p.CloudCA)}
	return part{name: partCloudCA, settings: settings(file.Content), script: fixedScript(new(host.Script).Write(file))}
}
