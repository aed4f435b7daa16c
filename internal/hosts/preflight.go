package hosts

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"kubestead/api"
	"kubestead/internal/facts"
)

const (
	parallelProbes = 32

	// The control plane's minimums are kubeadm's.
	leastControlPlaneCPUs = 2
	leastControlPlaneMiB  = 1700
	leastWorkerMiB        = 900
	leastFreeGiB          = 10
	advisedFreeGiB        = 25
	// slowestSync is what etcd's own guide asks of a disk.
	slowestSync = 10 * time.Millisecond
	// Clocks are read to the second, over a network.
	noticedSkew = 5 * time.Second
	refusedSkew = time.Minute
)

// Findings are preflight's. Problems stop a run.
type Findings struct {
	Problems api.Problems
	Warnings []string
	// VIPsVacant says that a host has knocked at the VIPs, and nothing answered.
	VIPsVacant bool
}

func (f *Findings) refuse(h *Host, format string, args ...any) {
	f.Problems.Add(h.Path, "%s: %s", h, fmt.Sprintf(format, args...))
}

func (f *Findings) warn(h *Host, format string, args ...any) {
	f.Warnings = append(f.Warnings, h.String()+": "+fmt.Sprintf(format, args...))
}

// Preflight checks all hosts at once, and changes none. servers are the names that are taken beside them.
// justVacant says that a knock at the VIPs has gone unanswered a moment ago.
func (all Hosts) Preflight(ctx context.Context, cluster *api.Cluster, record facts.Record, servers []string, justVacant bool) (Findings, error) {
	spec := &cluster.Spec
	fresh := all.usable().where(func(h *Host) bool { return !h.Claimed() })
	probes := make([]probe, len(fresh))
	var group errgroup.Group
	group.SetLimit(parallelProbes)
	var taken []netip.Addr
	knocks := len(fresh) > 0 && record.CA == "" && !slices.ContainsFunc(all, (*Host).Claimed)
	if knocks && !justVacant {
		group.Go(func() error {
			taken = fresh[0].takenVIPs(ctx, spec)
			return nil
		})
	}
	for i, h := range fresh {
		group.Go(func() (err error) {
			if probes[i], err = h.measure(ctx); err != nil {
				return fmt.Errorf("%s: %w", h, err)
			}
			// Beside servers, the paths open only with the security rules.
			if spec.OnHosts() {
				probes[i].blocked = all.tryPaths(ctx, spec, h)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Findings{}, err
	}
	f := all.Check(cluster, record, servers)
	if knocks {
		probes[0].taken, f.VIPsVacant = taken, len(taken) == 0 && len(vipsOf(spec)) > 0
	}
	for i, h := range fresh {
		f.checkResources(h, probes[i])
		f.checkVacancy(spec, h, probes[i])
	}
	return f, ctx.Err()
}

// Check is the part of preflight that needs no more than a look.
func (all Hosts) Check(cluster *api.Cluster, record facts.Record, servers []string) (f Findings) {
	names, addresses := map[string]string{}, map[netip.Addr]*Host{}
	for _, name := range servers {
		names[name] = "a server"
	}
	for _, h := range all {
		switch {
		case h.Path == "":
			continue
		case h.Silent != nil:
			// One that has joined is reported as unknown, and waited for.
			if !h.Machine.Joined {
				f.refuse(h, "%v", h.Silent)
			}
			continue
		case h.Claimed():
			f.checkClaim(all, cluster, record, h)
		default:
			f.checkIdentity(&cluster.Spec, h)
		}
		if other, taken := names[h.Machine.Name]; taken {
			f.refuse(h, "its name is also that of %s; give it a `name`, or another host name", other)
		}
		names[h.Machine.Name] = h.Entry.Address
		for _, a := range h.Machine.Addresses {
			if other := addresses[a]; other != nil {
				f.refuse(h, "its address %s is also that of %s; list a machine once, or give each a `nodeIP`", a, other)
			}
			addresses[a] = h
		}
	}
	f.checkClocks(all.usable())
	if cluster.Spec.OnHosts() && !slices.ContainsFunc(all, func(h *Host) bool { return h.Path != "" && !h.Entry.Maintenance }) {
		f.Problems.Add("controlPlane.hosts", "all hosts are in maintenance, so cluster DNS would have nowhere to run; leave one out, or use `kubestead node drain`")
	}
	return f
}

func (f *Findings) checkClaim(all Hosts, cluster *api.Cluster, record facts.Record, h *Host) {
	const remedy = "take it out of the file, apply, and put it back"
	switch c, e := h.claim, h.Entry; {
	case !h.BelongsTo(record):
		f.refuse(h, "it is a node of another cluster, %s; kubestead never adopts one. Destroy that cluster, or take the host out of its file", c.Cluster)
	case h.Machine.Leaving:
	case c.ControlPlane != h.controlPlane():
		f.refuse(h, "a node cannot move to or from the control plane; %s", remedy)
	case e.Name != "" && e.Name != c.Node:
		f.refuse(h, "a node cannot be renamed to %s; %s", e.Name, remedy)
	case e.NodeIP.IsValid() && !slices.Contains(c.Addresses, e.NodeIP):
		f.refuse(h, "its nodeIP cannot change from %s; %s", c.Addresses[0], remedy)
	case e.ProviderID != c.ProviderID:
		f.refuse(h, "its providerID cannot change from %q; %s", c.ProviderID, remedy)
	case cluster.Spec.OnHosts() && h.controlPlane():
		if now := all.Endpoint(&cluster.Spec).ForNodes(); now != c.Endpoint {
			f.Problems.Add("api", "the endpoint cannot change from %s to %s: every node and client depends on it. Put it back, or make a new cluster", c.Endpoint, now)
		}
	}
}

func (f *Findings) checkIdentity(spec *api.Spec, h *Host) {
	m := h.Machine
	if len(validation.IsDNS1123Subdomain(m.Name)) > 0 || len(m.Name) > content.LabelValueMaxLength || strings.HasPrefix(m.Name, "localhost") {
		f.refuse(h, "its host name cannot be a Node's; give it a `name`")
	}
	if len(m.Addresses) < len(spec.Network.Pods) {
		f.refuse(h, "it has no address to use in each family of %v; check its default route and network.machines, or give it a `nodeIP`", spec.Network.Pods)
	}
	for _, a := range m.Addresses {
		if _, has := h.system.Interfaces[a]; !has {
			f.refuse(h, "it does not have the address %s", a)
		}
		for _, r := range slices.Concat(spec.Network.Pods, spec.Network.Services) {
			if r.Contains(a) {
				f.refuse(h, "its address %s is inside %s; choose other ranges in network.pods and network.services", a, r)
			}
		}
		for _, vip := range spec.API.Addresses {
			if subnet := h.system.Interfaces[a].Subnet; h.controlPlane() && len(vipsOf(spec)) > 0 && vip.Is4() == a.Is4() && !subnet.Contains(vip) {
				f.warn(h, "the VIP %s is outside its subnet, %s, so it is reached only if your network routes it there", vip, subnet)
			}
		}
	}
}

// checkClocks compares each with the median, since this computer's may be the one that is wrong.
func (f *Findings) checkClocks(all Hosts) {
	skews := make([]time.Duration, len(all))
	for i, h := range all {
		skews[i] = h.system.Skew
	}
	slices.Sort(skews)
	for _, h := range all {
		const text = "its clock is %s away from the others'; certificates and leases need them to agree, so set up time synchronisation"
		if apart := (h.system.Skew - skews[(len(skews)-1)/2]).Abs(); apart > refusedSkew && !h.Claimed() {
			f.refuse(h, text, apart)
		} else if apart > noticedSkew {
			f.warn(h, text, apart)
		}
	}
}

func (f *Findings) checkResources(h *Host, p probe) {
	if !p.systemd {
		f.refuse(h, "%s does not run systemd", h.system.Name)
	} else if h.system.Family == nil {
		f.warn(h, "%s is like neither Debian nor Red Hat, so it must already have iptables, curl, tar and, for a VIP, keepalived", h.system.Name)
	}
	cpus, memory := 1, leastWorkerMiB
	if h.controlPlane() {
		cpus, memory = leastControlPlaneCPUs, leastControlPlaneMiB
	}
	if p.cpus < cpus {
		f.refuse(h, "it has %d of the %d processors that it needs", p.cpus, cpus)
	}
	if p.memoryMiB < memory {
		f.refuse(h, "it has %d MiB of memory, and needs %d", p.memoryMiB, memory)
	}
	if p.freeGiB < leastFreeGiB {
		f.refuse(h, "it has %d GiB free in /var/lib, and needs %d", p.freeGiB, leastFreeGiB)
	} else if p.freeGiB < advisedFreeGiB {
		f.warn(h, "it has only %d GiB free in /var/lib, for images, logs and etcd", p.freeGiB)
	}
	if h.system.Swap {
		f.warn(h, "it has swap; pods will not use it, but the memory of other programs may reach the disk")
	}
	if p.sync > slowestSync {
		f.warn(h, "an fsync takes %s, and etcd needs under %s to be stable; mount a faster disk at /var/lib/etcd", p.sync.Round(time.Millisecond), slowestSync)
	}
}

// checkVacancy finds what is in the way, on the host and between it and the others.
func (f *Findings) checkVacancy(spec *api.Spec, h *Host, p probe) {
	if len(p.traces) > 0 {
		f.refuse(h, "it has %s, of a cluster that is not ours; kubestead never adopts one. Reset the machine first", p.traces[0])
		return
	}
	ports := []int{10248, 10249, kubeletPort, 10256}
	if h.controlPlane() {
		ports = append(ports, spec.API.BackendPort, etcdPort, etcdPeerPort, 2381, 10257, 10259)
	}
	// Beside servers, the ingress runs on those alone.
	if spec.OnHosts() && spec.Ingress != nil && spec.Ingress.Controller == api.IngressTraefik && h.controlPlane() == spec.IngressOnControlPlane() {
		ports = append(ports, 80, 443)
	}
	needed := []string{fmt.Sprint("udp/", vxlanPort)}
	for _, port := range ports {
		needed = append(needed, fmt.Sprint("tcp/", port))
	}
	if busy := slices.DeleteFunc(needed, func(port string) bool { return !slices.Contains(p.listening, port) }); len(busy) > 0 {
		f.refuse(h, "another program listens on %s; `ss -ltunp` names it", strings.Join(busy, ", "))
	}
	if p.keepalived && len(vipsOf(spec)) > 0 {
		f.refuse(h, "it runs a keepalived of its own, whose configuration the VIP would replace; stop that, or use api.loadBalancer: external")
	}
	if len(p.blocked) > 0 {
		f.refuse(h, "nothing gets through %s; check routes and firewalls", strings.Join(p.blocked, ", "))
	}
	if p.firewall != "" {
		f.warn(h, "%s is on; it must also let udp/%d, VRRP and the pods' range through, which cannot be checked from here", p.firewall, vxlanPort)
	}
	for _, vip := range p.taken {
		f.Problems.Add("api", "the VIP %s is in use: another machine answers there", vip)
	}
}
