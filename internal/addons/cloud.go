package addons

import (
	"fmt"
	"strings"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
)

const (
	// cloudSecret has cloud.conf, the files that it names, and the login for later runs to make it from.
	cloudSecret = "cloud-config"
	loginKey    = "login.json"
)

// Cloud is what the cloud controller and Cinder's driver are told.
type Cloud struct {
	Settings *engine.Value[facts.CloudSettings]
	// Login restarts both when it differs from the one that they have. See Planned.LoginInUse.
	Login *engine.Value[facts.CloudLogin]
	// Cinder says that the cloud has it.
	Cinder bool
}

// cloudClient is what the pods that call the cloud are made from.
type cloudClient struct {
	ClusterName string
	Login       facts.CloudLogin
	Cloud       facts.CloudSettings
	Balancers   bool
	OnHosts     bool
	Overrides   map[string]map[string][]string `json:",omitempty"`
	TrustBundle string                         `json:",omitempty"`
	API         apiAddress
	// Proxy is their environment. It goes in a Secret, since a URL may hold a password.
	Proxy map[string][]byte `json:",omitempty"`
}

func (p *planner) cloudClient() cloudClient {
	c := cloudClient{
		ClusterName: p.Record.UniqueName(p.Cluster.Metadata.Name), Login: p.Cloud.Login.Get(), Cloud: p.Cloud.Settings.Get(),
		Balancers: p.spec.ServiceLoadBalancer.Type == api.ServicesOctavia, OnHosts: p.spec.OnHosts(),
		Overrides: p.spec.OpenStack.CloudConfig, TrustBundle: p.spec.TrustBundle, API: apiAddressOf(p.API.Get()),
	}
	if proxy := p.spec.Proxy; proxy.Set() {
		c.Proxy = map[string][]byte{
			"HTTP_PROXY": []byte(proxy.HTTP), "HTTPS_PROXY": []byte(proxy.HTTPS),
			"NO_PROXY": []byte(strings.Join(p.spec.NoProxy(p.API.Get().Hosts()...), ",")),
		}
	}
	return c
}

// Files is the content of the Secret.
func (c cloudClient) Files() map[string][]byte {
	files := map[string][]byte{"cloud.conf": []byte(c.conf().String()), loginKey: []byte(toJSON(c.Login))}
	if len(c.Login.CACert) > 0 || c.TrustBundle != "" {
		files[caFile] = fmt.Appendf(nil, "%s\n%s", c.Login.CACert, c.TrustBundle)
	}
	if len(c.Login.ClientCert) > 0 {
		files[certFile], files[keyFile] = c.Login.ClientCert, c.Login.ClientKey
	}
	return files
}

type cloudControllerSettings struct {
	Image  string
	Client cloudClient
}

func (p *planner) cloudController() *addon {
	return builtIn(cloudControllerName, foundation, []string{artifacts.CloudController}, func() cloudControllerSettings {
		return cloudControllerSettings{p.image(artifacts.CloudController), p.cloudClient()}
	}, p.API, p.Cloud.Settings, p.Cloud.Login)
}

type cinderSettings struct {
	Plugin, Provisioner, Attacher, Resizer, Registrar string
	Client                                            cloudClient
}

// NodeConf is the part of cloud.conf that every node gets. It has no login.
func (s cinderSettings) NodeConf() string {
	conf := s.Client.conf()
	return cloudConf{"Metadata": conf["Metadata"], "BlockStorage": conf["BlockStorage"]}.String()
}

func (p *planner) cinder() *addon {
	images := []string{artifacts.CinderPlugin, artifacts.CSIProvisioner, artifacts.CSIAttacher, artifacts.CSIResizer, artifacts.CSIRegistrar}
	return builtIn(cinderName, hostService, images, func() cinderSettings {
		return cinderSettings{
			Plugin: p.image(artifacts.CinderPlugin), Provisioner: p.image(artifacts.CSIProvisioner), Attacher: p.image(artifacts.CSIAttacher),
			Resizer: p.image(artifacts.CSIResizer), Registrar: p.image(artifacts.CSIRegistrar),
			Client: p.cloudClient(),
		}
	}, p.API, p.Cloud.Settings, p.Cloud.Login)
}
