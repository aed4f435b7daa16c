package addons

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kubeclient"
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

func readLogin(ctx context.Context, c *kubeclient.Client) (*facts.CloudLogin, error) {
	secret, err := kubeclient.Find[corev1.Secret](ctx, c, secretsPath+"/"+cloudSecret)
	if err != nil || secret == nil || secret.Data[loginKey] == nil {
		return nil, err
	}
	login := new(facts.CloudLogin)
	if err := json.Unmarshal(secret.Data[loginKey], login); err != nil {
		return nil, fmt.Errorf("the Secret kube-system/%s is damaged: %w; delete it, and apply makes a new login", cloudSecret, err)
	}
	return login, nil
}

// PlanLogin yields the login that a cluster has, for one whose API did not answer while planning.
func PlanLogin(g *engine.Graph, client *engine.Value[*kubeclient.Client]) *engine.Value[facts.CloudLogin] {
	return engine.Add(g, engine.Step{Name: "read the cluster's login", Needs: []engine.Need{client}}, func(ctx context.Context) (facts.CloudLogin, error) {
		login, err := readLogin(ctx, client.Get())
		if err != nil {
			return facts.CloudLogin{}, err
		}
		if login == nil {
			return facts.CloudLogin{}, errors.New("the cluster has none yet. Its API answers now: run apply again to make one")
		}
		return *login, nil
	})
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
