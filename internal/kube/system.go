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

const (
	toleratedSkew = time.Minute
	// lineMark ends our lines in files that are shared, such as /etc/hosts.
	lineMark = "# kubestead"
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
	{ [ -z "$(tail -c 1 /etc/hosts)" ] || echo; echo "$address $name ` + lineMark + `"; } >>/etc/hosts`)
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
