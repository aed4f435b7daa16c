package kube

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/host"
)

// authorizedKeysPath is shell code for the login user's file, in a script run through sudo.
const authorizedKeysPath = `$(getent passwd "${SUDO_USER:-root}" | cut -d: -f6)/.ssh/authorized_keys`

const (
	toleratedSkew = time.Minute
	// hostsMark ends our lines in files that are shared, such as /etc/hosts.
	hostsMark = "# kubestead"
)

// systemPart prepares the kernel and the host name, now and for every boot.
func (p *planner) systemPart() part {
	return part{name: partSystem, script: func(ctx context.Context, l *Link) (*host.Script, error) {
		system := l.State.System
		if system.Skew.Abs() > toleratedSkew {
			engine.Warn(ctx, "its clock and this computer's differ by %s; certificates and leases need both to be right", system.Skew.Abs())
		}
		if system.Swap {
			engine.Warn(ctx, "it has swap; pods will not use it, but the memory of other programs may reach the disk")
		}
		if system.CgroupV1 && p.components.Minor() >= cgroupV1RefusedFrom {
			engine.Warn(ctx, "it uses cgroup v1, which Kubernetes is dropping; move to an image with cgroup v2")
		}
		return p.systemScript(l), nil
	}}
}

func (p *planner) systemScript(l *Link) *host.Script {
	const sysctlFile = "/etc/sysctl.d/99-kubestead.conf"
	sysctls := "net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1\n"
	if slices.ContainsFunc(l.Machine.Addresses, netip.Addr.Is6) {
		sysctls += "net.ipv6.conf.all.forwarding = 1\nnet.bridge.bridge-nf-call-ip6tables = 1\n"
	}
	s := new(host.Script).Write(
		host.File{Path: "/etc/modules-load.d/kubestead.conf", Mode: 0o644, Content: "overlay\nbr_netfilter\n"},
		host.File{Path: sysctlFile, Mode: 0o644, Content: sysctls},
	)
	s.Shell(`grep -qw overlay /proc/filesystems || modprobe overlay
[ -e /proc/sys/net/bridge ] || modprobe br_netfilter`)
	s.Command("sysctl", "-q", "-p", sysctlFile)
	// Left to DNS, the lookup of its own name holds the kubelet's first pods back for 20 s.
	s.Set("address", l.Machine.Addresses[0].String())
	return s.Shell(`name=$(uname -n)
awk -v name="$name" '!/^#/ { for (i = 2; i <= NF; i++) if ($i == name) found = 1 } END { exit !found }' /etc/hosts ||
	{ [ -z "$(tail -c 1 /etc/hosts)" ] || echo; echo "$address $name ` + hostsMark + `"; } >>/etc/hosts`)
}

// toolsPart installs what downloading needs. Nearly every image has it, so the
// downloads seldom wait for the package manager.
func (p *planner) toolsPart(after ...engine.Need) part {
	return commandsPart(partTools, []string{"curl", "tar"}, after...)
}

// packagesPart installs the rest of what comes from the distribution.
func (p *planner) packagesPart(n *Node, after ...engine.Need) part {
	needed := []string{"iptables"}
	if len(p.vips(n)) > 0 {
		needed = append(needed, "keepalived")
	}
	return commandsPart(partPackages, needed, after...)
}

func commandsPart(name string, needed []string, after ...engine.Need) part {
	return part{name: name, settings: settings(needed), after: after, script: func(ctx context.Context, l *Link) (*host.Script, error) {
		missing := slices.DeleteFunc(slices.Clone(needed), func(c string) bool { return l.State.commands[c] })
		if len(missing) == 0 {
			return new(host.Script), nil
		}
		names := strings.Join(missing, ", ")
		engine.Report(ctx, "installing %s", names)
		install, err := l.State.System.InstallCommands(missing)
		if err != nil {
			return nil, err
		}
		if _, err := l.Host.Run(ctx, new(host.Script).Shell(withProxy).Shell(install.String())); err != nil {
			remedy := "Give the nodes a package mirror, or use an image that has " + names
			if slices.Contains(missing, "keepalived") {
				remedy += ". keepalived is needed only for api.loadBalancer: vip"
			}
			return nil, fmt.Errorf("installing %s: %w\n  %s", names, err, remedy)
		}
		return new(host.Script), nil
	}}
}

// planKeys makes the login user's authorised keys follow the file, if that lists any.
func (p *planner) planKeys(n *Node) engine.Need {
	keys := p.spec.SSH.AuthorizedKeys
	if len(keys) == 0 {
		return nil
	}
	script := ownKeysScript
	if n.Host != nil {
		script = sharedKeysScript
	}
	return p.converge(n, part{name: partKeys, settings: settings(keys), script: fixedScript(script(keys))})
}

// sharedKeysScript is for a host, whose other keys are not ours to remove.
func sharedKeysScript(keys []string) *host.Script {
	var lines strings.Builder
	for _, key := range keys {
		lines.WriteString(key + " " + hostsMark + "\n")
	}
	return new(host.Script).Set("keys", lines.String()).Shell(`file="` + authorizedKeysPath + `"
if [ -n "$keys" ] || grep -qs ' ` + hostsMark + `$' "$file"; then
	[ -d "${file%/*}" ] || install -d -m 700 -o "${SUDO_USER:-root}" "${file%/*}"
	(umask 077; { grep -sv ' ` + hostsMark + `$' "$file" || true; printf %s "$keys"; } >"$file.next")
	` + replaceKeys + `
fi`)
}

// replaceKeys gives the file to the user, as whom sshd reads it, before it takes the old one's place.
const replaceKeys = `chown "${SUDO_USER:-root}:" "$file.next"; sync "$file.next"; mv -f "$file.next" "$file"; relabel "$file"`

func ownKeysScript(keys []string) *host.Script {
	s := new(host.Script).Set("keys", strings.Join(keys, "\n")+"\n")
	return s.Shell(`file="` + authorizedKeysPath + `"`).Shell(`put "$file.next" 600 "$keys"`).Shell(replaceKeys)
}
