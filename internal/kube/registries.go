package kube

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/host"
)

const (
	registryHostsDir = "/etc/containerd/certs.d"
	// ourHostsFile starts the files that are ours to remove, with their logins.
	ourHostsFile = "# Written by kubestead."
	// listOurRegistries is shell code that prints the name of each.
	listOurRegistries = `(cd ` + registryHostsDir + ` && grep -lxF '` + ourHostsFile + `' -- */hosts.toml | cut -d/ -f1)`
)

// registryFiles are containerd's descriptions of the registries' mirrors and CAs.
func registryFiles(registries []api.Registry) []host.File {
	var files []host.File
	caOf := map[string]string{}
	for _, r := range registries {
		if r.CA != "" {
			file := host.File{Path: path.Join(registryHostsDir, r.Name, "kubestead-ca.crt"), Mode: 0o644, Content: r.CA}
			caOf[r.Name] = fmt.Sprintf("ca = %q\n", file.Path)
			files = append(files, file)
		}
	}
	// The order of the mirrors counts, so the file is not made from a map.
	for _, r := range registries {
		text := ourHostsFile + "\n" + caOf[r.Name]
		for _, mirror := range r.Mirrors {
			text += fmt.Sprintf("\n[host.%q]\ncapabilities = [\"pull\", \"resolve\"]\n", mirror)
			if u, err := url.Parse(mirror); err == nil {
				text += caOf[u.Host]
				if strings.Trim(u.Path, "/") != "" {
					text += "override_path = true\n"
				}
			}
		}
		files = append(files, host.File{Path: path.Join(registryHostsDir, r.Name, "hosts.toml"), Mode: 0o644, Content: text})
	}
	return files
}

// setLogins puts the registries' logins into containerd's configuration, in
// place of those of the registries that we described before.
func setLogins(configs table, registries []api.Registry, before []string) {
	for _, name := range before {
		delete(descend(configs, loginHost(name)), "auth")
	}
	for _, r := range registries {
		if hasLogin(r) {
			descend(configs, loginHost(r.Name))["auth"] = table{"username": r.Username, "password": r.Password}
		}
	}
}

// loginHost is the host that containerd talks to for a registry.
func loginHost(name string) string {
	if name == "docker.io" {
		return "registry-1.docker.io"
	}
	return name
}

func hasLogin(r api.Registry) bool { return r.Username != "" }

// removeDroppedRegistries removes the files of those that have left the cluster's file.
func removeDroppedRegistries(s *host.Script, registries []api.Registry, before []string) {
	for _, name := range before {
		if !slices.ContainsFunc(registries, func(r api.Registry) bool { return r.Name == name }) {
			s.Command("rm", "-f", path.Join(registryHostsDir, name, "hosts.toml"), path.Join(registryHostsDir, name, "kubestead-ca.crt"))
		}
	}
}
