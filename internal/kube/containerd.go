package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/host"
)

const (
	containerdConfigFile = "/etc/containerd/config.toml"
	criSocket            = "unix:///var/run/containerd/containerd.sock"
)

const containerdUnit = `[Unit]
Description=containerd container runtime
After=network.target dbus.service

[Service]
Type=notify
ExecStartPre=-/sbin/modprobe overlay
ExecStart=containerd
Restart=always
RestartSec=5
# Containers have cgroups of their own, and outlive a restart of the daemon.
Delegate=yes
KillMode=process
LimitNPROC=infinity
LimitCORE=infinity
TasksMax=infinity
OOMScoreAdjust=-999

[Install]
WantedBy=multi-user.target
`

func (p *planner) containerdPart(n *Node, after ...engine.Need) part {
	pause, registries := p.image(artifacts.Pause).Ref, p.spec.Registries
	return part{
		name: partContainerd, settings: settings(pause, p.components.Minor() >= containerd2From, registries, p.proxyEnvironment(), p.spec.TrustBundle), unit: "containerd", after: after, restarts: true,
		script: func(ctx context.Context, l *Link) (*host.Script, error) {
			found, err := p.installRuntime(ctx, n, l)
			if err != nil {
				return nil, err
			}
			major, _ := parseContainerdVersion(found[artifacts.Containerd])
			before := strings.Fields(found["registries"])
			config, err := containerdConfig(found["config"], major, pause, registries, before)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", containerdConfigFile, err)
			}
			return containerdScript(config, registries, before), nil
		},
	}
}

// installRuntime installs what the node lacks of it, and returns its versions and settings as they are then.
func (p *planner) installRuntime(ctx context.Context, n *Node, l *Link) (found map[string]string, err error) {
	questions := versionQuestions(artifacts.Containerd, artifacts.Runc)
	questions["config"], questions["registries"] = "cat "+containerdConfigFile, listOurRegistries
	if found, err = l.Host.Ask(ctx, questions); err != nil {
		return nil, err
	}
	lacking := p.lackingPrograms(l, found)
	if len(lacking) == 0 {
		return found, nil
	}
	if err := p.installAll(ctx, n, lacking); err != nil {
		return nil, err
	}
	return l.Host.Ask(ctx, questions)
}

func containerdScript(config string, registries []api.Registry, before []string) *host.Script {
	s := new(host.Script).Write(registryFiles(registries)...).Write(
		host.File{Path: containerdConfigFile, Mode: 0o600, Content: config}, // it may hold logins
		host.File{Path: "/etc/systemd/system/containerd.service.d/kubestead.conf", Mode: 0o644, Content: "[Service]\nEnvironmentFile=-" + proxyFile + "\n"},
	)
	removeDroppedRegistries(s, registries, before)
	s.Shell(`if ! systemctl cat containerd.service >/dev/null 2>&1; then`)
	s.Write(host.File{Path: "/etc/systemd/system/containerd.service", Mode: 0o644, Content: containerdUnit})
	// A distribution's unit would start its own containerd, which ours has replaced.
	s.Shell(`elif [ -x /usr/local/bin/containerd ] && systemctl cat containerd.service | grep -q '^ExecStart=/usr/bin/containerd$'; then`)
	s.Write(host.File{Path: "/etc/systemd/system/containerd.service.d/kubestead-program.conf", Mode: 0o644, Content: "[Service]\nExecStart=\nExecStart=/usr/local/bin/containerd\n"})
	return s.Shell("fi").Start("restart", "containerd.service")
}

// table is TOML that is passed through: the site's settings, with ours among them.
type table = map[string]any

// containerdConfig sets what Kubernetes needs in the site's configuration, in
// that file's own format version, and keeps everything else. A drop-in would not
// do: containerd 1.x lets one replace a plugin's whole section.
func containerdConfig(site string, major int, pause string, registries []api.Registry, before []string) (string, error) {
	config := table{}
	if err := toml.Unmarshal([]byte(site), &config); err != nil {
		return "", err
	}
	version, stated := config["version"].(int64)
	if !stated && config["plugins"] == nil {
		version = int64(min(major, 2) + 1)
		config["version"] = version
	}
	if version < 2 {
		return "", fmt.Errorf("it is in format version 1, which is too old; convert it with `containerd config migrate`, or remove it")
	}
	if disabled, ok := config["disabled_plugins"].([]any); ok {
		config["disabled_plugins"] = slices.DeleteFunc(disabled, func(name any) bool {
			return name == "cri" || name == "io.containerd.grpc.v1.cri"
		})
	}
	if major >= 2 {
		setDefault(config, "imports", []string{"/etc/containerd/conf.d/*.toml"})
	}

	runtime := descend(config, "plugins", "io.containerd.grpc.v1.cri")
	images := runtime
	if version == 2 {
		images["sandbox_image"] = pause
	} else {
		runtime = descend(config, "plugins", "io.containerd.cri.v1.runtime")
		images = descend(config, "plugins", "io.containerd.cri.v1.images")
		descend(images, "pinned_images")["sandbox"] = pause
	}
	// containerd refuses the directory beside the older way to name mirrors.
	registry := descend(images, "registry")
	if registry["mirrors"] == nil && (registry["config_path"] == nil || registry["config_path"] == "") {
		registry["config_path"] = registryHostsDir
	}
	if dirs, _ := registry["config_path"].(string); len(registries) > 0 && !slices.Contains(strings.Split(dirs, ":"), registryHostsDir) {
		return "", fmt.Errorf("it has registry settings of its own, so the file's registries would have no effect; set its config_path to %s", registryHostsDir)
	}
	setLogins(descend(registry, "configs"), registries, before)
	runc := descend(runtime, "containerd", "runtimes", "runc")
	setDefault(runc, "runtime_type", "io.containerd.runc.v2")
	descend(runc, "options")["SystemdCgroup"] = true
	// Debian's package points elsewhere than /opt/cni/bin, where every pod network installs.
	delete(descend(runtime, "cni"), "bin_dir")

	prune(config)
	text, err := toml.Marshal(config)
	return string(text), err
}

func descend(t table, keys ...string) table {
	for _, key := range keys {
		child, ok := t[key].(table)
		if !ok {
			child = table{}
			t[key] = child
		}
		t = child
	}
	return t
}

func setDefault(t table, key string, value any) {
	if _, set := t[key]; !set {
		t[key] = value
	}
}

// prune drops the tables that hold nothing.
func prune(t table) {
	for key, value := range t {
		if child, ok := value.(table); ok {
			if prune(child); len(child) == 0 {
				delete(t, key)
			}
		}
	}
}
