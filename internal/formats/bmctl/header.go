package bmctl

import (
	"net/url"

	"kubestead/internal/formats/foreign"
)

// googlesRegistry is what a mirror stands in for if it lists no hosts.
const googlesRegistry = "gcr.io"

func (c *importer) header(header *foreign.Value) {
	c.out.Copy("ssh.privateKey", header.Get("sshPrivateKeyPath"))
	header.IgnoreEach(onlyGoogle, "gcrKeyPath", "gkeConnectAgentServiceAccountKeyPath", "gkeConnectRegisterServiceAccountKeyPath",
		"cloudOperationsServiceAccountKeyPath")

	registries := registries{out: c.out, named: map[string]foreign.Section{}}
	for _, mirror := range header.Get("registryMirrors").Items() {
		registries.addMirror(mirror)
	}
}

// registries gathers what several mirrors say about one registry.
type registries struct {
	out   foreign.Section
	named map[string]foreign.Section
}

func (r registries) get(name string, from *foreign.Value) foreign.Section {
	if _, known := r.named[name]; !known {
		r.named[name] = r.out.Add("registries", from)
		r.named[name].Set("name", name, from)
	}
	return r.named[name]
}

func (r registries) addMirror(mirror *foreign.Value) {
	endpoint := mirror.Get("endpoint")
	text := endpoint.Text()
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		text = "https://" + text
		address, err = url.Parse(text)
	}
	if err != nil || address.Host == "" {
		endpoint.Refuse("must look like https://mirror.example.com:5000")
		return
	}
	hosts := mirror.Get("hosts")
	for _, host := range hosts.Items() {
		r.get(host.Text(), host).Append("mirrors", text, endpoint)
	}
	if !hosts.Given() {
		r.get(googlesRegistry, endpoint).Append("mirrors", text, endpoint)
		endpoint.Change("mirrors only %s, which upstream Kubernetes does not use; list other registries in hosts, or see artifacts.imageRepository", googlesRegistry)
	}
	ca, login := mirror.Get("caCertPath"), mirror.Get("pullCredentialConfigPath")
	if ca.Given() || login.Given() {
		own := r.get(address.Host, endpoint)
		for field, file := range map[string]*foreign.Value{"caFile": ca, "loginFile": login} {
			switch earlier := own.Text(field); earlier {
			case "", file.Node().String():
				own.Copy(field, file)
			default:
				file.Ignore("an earlier mirror on the same host names another file")
			}
		}
	}
}
