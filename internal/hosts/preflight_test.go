package hosts

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"kubestead/api"
	"kubestead/internal/facts"
	"kubestead/internal/host"
)

// sound returns a control plane and two workers with nothing wrong, and what would be measured of each.
func sound() (*api.Cluster, Hosts, probe) {
	cluster := &api.Cluster{Metadata: api.Metadata{Name: "demo"}}
	cluster.Spec.API.Addresses = []netip.Addr{netip.MustParseAddr("192.0.2.100")}
	cluster.Spec.ControlPlane.Hosts = []api.Host{{Address: "192.0.2.1"}}
	cluster.Spec.Pools = []api.Pool{{Name: "workers", Hosts: []api.Host{{Address: "192.0.2.2"}, {Address: "192.0.2.3"}}}}
	cluster.Default()
	all := InFile(&cluster.Spec)
	for i, h := range all {
		address := netip.MustParseAddr(h.Entry.Address)
		h.Machine.Name, h.Machine.Addresses = fmt.Sprint("node", i), []netip.Addr{address}
		h.system = host.System{Family: new(host.Family), Interfaces: map[netip.Addr]host.Interface{address: {Subnet: netip.MustParsePrefix("192.0.2.0/24")}}}
	}
	return cluster, all, probe{cpus: 2, memoryMiB: 2000, freeGiB: 100, systemd: true, sync: time.Millisecond}
}

func TestPreflight(t *testing.T) {
	ours := func(h *Host) *claim {
		h.claim = &claim{UID: "ours", Node: h.Machine.Name, ControlPlane: true, Addresses: h.Machine.Addresses, Endpoint: "192.0.2.100:6443"}
		return h.claim
	}
	for want, spoil := range map[string]func(*Host, *probe){
		"":                                  func(*Host, *probe) {},
		"refused: 1 of the 2 processors":    func(_ *Host, p *probe) { p.cpus = 1 },
		"refused: 1000 MiB":                 func(_ *Host, p *probe) { p.memoryMiB = 1000 },
		"refused: 9 GiB free":               func(_ *Host, p *probe) { p.freeGiB = 9 },
		"refused: not run systemd":          func(_ *Host, p *probe) { p.systemd = false },
		"refused: tcp/6443, tcp/2380":       func(_ *Host, p *probe) { p.listening = []string{"tcp/22", "tcp/2380", "udp/2379", "tcp/6443"} },
		"refused: nothing gets through":     func(_ *Host, p *probe) { p.blocked = []string{"from a to b"} },
		"refused: not ours":                 func(_ *Host, p *probe) { p.traces = []string{"/var/lib/etcd/member"} },
		"refused: keepalived of its own":    func(_ *Host, p *probe) { p.keepalived = true },
		"refused: is in use":                func(h *Host, p *probe) { p.taken = h.Machine.Addresses },
		"refused: 2m0s away":                func(h *Host, _ *probe) { h.system.Skew = -2 * time.Minute },
		"refused: is also that of 192.0.2.": func(h *Host, _ *probe) { h.Machine.Name = "node1" },
		"refused: cannot be a Node's":       func(h *Host, _ *probe) { h.Machine.Name = "localhost.localdomain" },
		"refused: another cluster, other":   func(h *Host, _ *probe) { h.claim = &claim{Cluster: "other", UID: "theirs"} },
		"refused: cannot be renamed":        func(h *Host, _ *probe) { ours(h); h.Entry.Name = "new" },
		"refused: to or from the control":   func(h *Host, _ *probe) { ours(h).ControlPlane = false },
		"refused: endpoint cannot change":   func(h *Host, _ *probe) { ours(h).Endpoint = "192.0.2.99:6443" },
		"warned: fsync takes 30ms":          func(_ *Host, p *probe) { p.sync = 30 * time.Millisecond },
		"warned: has swap":                  func(h *Host, _ *probe) { h.system.Swap = true },
		"warned: 10s away":                  func(h *Host, _ *probe) { h.system.Skew = 10 * time.Second },
	} {
		cluster, all, measured := sound()
		spoil(all[0], &measured)
		f := all.Check(cluster, facts.Record{UID: "ours"}, nil)
		f.checkResources(all[0], measured)
		f.checkVacancy(&cluster.Spec, all[0], measured)
		verdict, text, _ := strings.Cut(want, ": ")
		got := map[string]string{"refused": f.Problems.Error(), "warned": strings.Join(f.Warnings, "")}[verdict]
		if findings := len(f.Problems) + len(f.Warnings); findings != min(1, len(want)) || !strings.Contains(got, text) {
			t.Errorf("want %q, got %+v", want, f)
		}
	}
}

func TestOneHostMustStayOutOfMaintenance(t *testing.T) {
	cluster, all, _ := sound()
	for i, h := range all {
		h.Entry.Maintenance = true
		if problems := all.Check(cluster, facts.Record{}, nil).Problems; (len(problems) > 0) != (i == len(all)-1) {
			t.Errorf("with %d of %d in maintenance: %v", i+1, len(all), problems)
		}
	}
}

func TestTheNewestRecordCounts(t *testing.T) {
	holding := func(cluster, uid string, revision int) *Host {
		return &Host{claim: &claim{Cluster: cluster, UID: uid}, record: storedRecord{revision, facts.Record{UID: uid, CA: fmt.Sprint(revision)}}}
	}
	all := Hosts{{}, holding("other", "x", 9), holding("demo", "a", 1), holding("demo", "b", 8), holding("demo", "a", 3), holding("demo", "a", 2)}
	if record, exists := all.Record("demo"); !exists || record.UID != "a" || record.CA != "3" {
		t.Errorf("got %+v", record)
	}
}

func TestOnlyTheIngressNodesNeedItsPorts(t *testing.T) {
	for besideServers, want := range map[bool]string{false: "[false true]", true: "[false false]"} {
		cluster, all, measured := sound()
		spec := &cluster.Spec
		spec.Ingress, measured.listening = &api.Ingress{Controller: api.IngressTraefik}, []string{"tcp/443"}
		if besideServers {
			spec.ControlPlane.Hosts, spec.ControlPlane.Count, spec.Pools = nil, 1, append(spec.Pools, api.Pool{Count: 1})
		}
		var refused []bool
		for _, h := range all[:2] {
			var f Findings
			f.checkVacancy(spec, h, measured)
			refused = append(refused, len(f.Problems) > 0)
		}
		if got := fmt.Sprint(refused); got != want {
			t.Errorf("beside servers %v: a control plane and a worker are refused: %s, want %s", besideServers, got, want)
		}
	}
}
