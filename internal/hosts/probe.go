package hosts

import (
	"context"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"kubestead/api"
	"kubestead/internal/host"
)

const (
	pathTime     = 3 * time.Second
	kubeletPort  = 10250
	etcdPort     = 2379
	etcdPeerPort = 2380
	vxlanPort    = 8472
	syncs        = 50
)

// probe is what is measured of a host before it is claimed.
type probe struct {
	cpus, memoryMiB, freeGiB int
	systemd                  bool
	// listening has entries such as tcp/6443.
	listening []string
	// traces are those of a Kubernetes that somebody else set up.
	traces     []string
	firewall   string
	keepalived bool
	// sync is the mean time of a small durable write where etcd will keep its data.
	sync time.Duration
	// blocked are the paths that do not lead through, and taken the VIPs that something answers on.
	blocked []string
	taken   []netip.Addr
}

// syncQuestion writes to a file that is already deleted, so that nothing can be left behind.
var syncQuestion = `(dir=/var/lib/etcd; [ -d $dir ] || dir=/var/lib
file=$(mktemp -p $dir); exec 8>"$file"; rm "$file"; start=$(date +%s%N)
timeout 5 dd if=/dev/zero of=/proc/self/fd/8 bs=2300 count=` + strconv.Itoa(syncs) + ` oflag=dsync || true
echo $(($(date +%s%N) - start)))`

func (h *Host) measure(ctx context.Context) (probe, error) {
	questions := host.Questions{
		"cpus":      `nproc`,
		"memory":    `awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo`,
		"free":      `(dir=/var/lib/containerd; [ -d $dir ] || dir=/var/lib; df -Pk $dir | awk 'NR == 2 { print int($4 / 1048576) }')`,
		"systemd":   `ls -d /run/systemd/system`,
		"listening": `ss -Hltun | awk '{ sub(/.*:/, "", $5); print $1 "/" $5 }'`,
		"traces": `ls -d /etc/kubernetes/kubelet.conf /etc/kubernetes/pki/ca.crt /etc/kubernetes/manifests/*.yaml /var/lib/etcd/member ` +
			`/var/lib/kubelet/pods/* /var/lib/rancher/*/agent /var/lib/k0s /var/snap/microk8s/current`,
		"firewall":   `systemctl -q is-active firewalld.service && echo firewalld || { grep -qx ENABLED=yes /etc/ufw/ufw.conf && echo ufw; }`,
		"keepalived": `systemctl is-active keepalived.service`,
	}
	if h.controlPlane() {
		questions["sync"] = syncQuestion
	}
	answers, err := h.Conn.Ask(ctx, questions)
	number := func(name string) int {
		n, _ := strconv.Atoi(answers[name]) // one that could not be read counts as none
		return n
	}
	return probe{
		cpus: number("cpus"), memoryMiB: number("memory"), freeGiB: number("free"), systemd: answers["systemd"] != "",
		listening: strings.Fields(answers["listening"]), traces: strings.Fields(answers["traces"]),
		firewall: answers["firewall"], keepalived: answers["keepalived"] == "active", sync: time.Duration(number("sync") / syncs),
	}, err
}

// answers reports whether a packet gets from the host to an address and back. A refusal is an answer.
func (h *Host) answers(ctx context.Context, to netip.Addr, port int) bool {
	ctx, cancel := context.WithTimeout(ctx, pathTime)
	defer cancel()
	conn, err := h.Conn.DialContext(ctx, "tcp", netip.AddrPortFrom(to, uint16(port)).String())
	if err != nil {
		return strings.Contains(err.Error(), "connection refused")
	}
	_ = conn.Close()
	return true
}

// tryPaths goes between a new host and the control plane only, so that the cost grows with the hosts and not their square.
func (all Hosts) tryPaths(ctx context.Context, spec *api.Spec, h *Host) (blocked []string) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	try := func(from, to *Host, ports ...int) {
		for _, port := range ports {
			wg.Go(func() {
				if address := to.Machine.Addresses[0]; !from.answers(ctx, address, port) {
					mu.Lock()
					defer mu.Unlock()
					blocked = append(blocked, "from "+from.Machine.Name+" to "+netip.AddrPortFrom(address, uint16(port)).String())
				}
			})
		}
	}
	for _, peer := range all.usable() {
		if !peer.controlPlane() || peer == h {
			continue
		}
		try(h, peer, spec.API.BackendPort)
		try(peer, h, kubeletPort)
		if h.controlPlane() {
			try(peer, h, etcdPort, etcdPeerPort)
		}
	}
	wg.Wait()
	slices.Sort(blocked)
	return blocked
}

// takenVIPs knocks at each, at a port that a machine would refuse if nothing else.
func (h *Host) takenVIPs(ctx context.Context, spec *api.Spec) []netip.Addr {
	ctx, cancel := context.WithTimeout(ctx, time.Second/2) // a neighbour answers at once
	defer cancel()
	vips := vipsOf(spec)
	var wg sync.WaitGroup
	for i, vip := range vips {
		wg.Go(func() {
			if !h.answers(ctx, vip, spec.API.Port) {
				vips[i] = netip.Addr{}
			}
		})
	}
	wg.Wait()
	return slices.DeleteFunc(vips, func(a netip.Addr) bool { return !a.IsValid() })
}

func vipsOf(spec *api.Spec) []netip.Addr {
	if spec.API.LoadBalancer != api.BalancerVIP || !spec.OnHosts() {
		return nil
	}
	vips := slices.Clone(spec.API.Addresses)
	if spec.Ingress != nil {
		vips = append(vips, spec.Ingress.Addresses...)
	}
	return vips
}
