package kube

import (
	"kubestead/internal/host"
)

const (
	// stopVIPs leaves alone a keepalived that is not ours.
	stopVIPs    = `[ ! -e ` + stampDir + `/` + partVIP + ` ] || systemctl -q disable --now keepalived.service 2>/dev/null || true`
	stopKubelet = `systemctl -q disable --now kubelet.service 2>/dev/null || true`
)

// KeepLedger is the first script for a machine that must one day be given back as it was.
func KeepLedger() *host.Script {
	return new(host.Script).KeepLedger(
		[]string{"containerd.service", "kubelet.service", "keepalived.service", snapshotUnit + ".timer"},
		[]string{"net.ipv4.ip_forward", "net.ipv6.conf.all.forwarding", "net.bridge.bridge-nf-call-iptables", "net.bridge.bridge-nf-call-ip6tables"},
		append(ownDirs(), etcdDir, "/var/lib/containerd", "/run/containerd", "/etc/cni", "/etc/cni/net.d", "/var/lib/cni", "/var/lib/cni/results", "/opt/containerd", "/opt/containerd/bin", "/opt/containerd/lib"),
	)
}

// ownDirs hold nothing but the cluster's.
func ownDirs() []string {
	return []string{
		kubeletDir, etcdDir + "/member", etcdDir + "/" + formerData, restoringDir, snapshotDir, "/etc/kubernetes", "/usr/libexec/kubernetes",
		"/var/log/pods", "/var/log/containers", "/run/cni-ipam/flannel", "/run/flannel",
	}
}

// Stop is a script that ends a node's kubelet and all its pods. Other containers go on.
// kubeadm removes the pods in good order. The directories that it would also delete are hidden from it.
func Stop() *host.Script {
	return new(host.Script).Shell(stopVIPs).Shell(stopKubelet).Shell(stopRelay).Shell(`if [ -e ` + stampDir + `/` + partContainerd + ` ] && command -v kubeadm >/dev/null && systemctl start containerd.service; then
	mkdir -p /etc/kubernetes
	unshare --mount sh -ec 'mount -t tmpfs none /var/lib; mount -t tmpfs none /etc/kubernetes; kubeadm reset phase cleanup-node --cri-socket ` + criSocket + `' >/dev/null
	[ -z "$(ctr -n k8s.io tasks ls -q 2>/dev/null)" ] || { echo "some pods would not stop" >&2; exit 75; }
fi`)
}

// Reset is a script that undoes our changes to a host. Volumes are unmounted
// first, and nothing is deleted beyond a mount point that is left.
func Reset(system host.System) *host.Script {
	s := Stop().Shell(host.Mounts).Shell(withImage).Shell(`proxy=
[ ! -S /run/containerd/containerd.sock ] || proxy=$(ctr -n k8s.io images ls -q 2>/dev/null | grep '/kube-proxy:' | tail -n 1)
[ -z "$proxy" ] || with_image "$proxy" chroot . nft 'add table ip kube-proxy; delete table ip kube-proxy; add table ip6 kube-proxy; delete table ip6 kube-proxy'
ours=; ! ` + host.IfMade("/usr/local/bin/containerd") + ` || ours=yes
[ -z "$ours" ] || systemctl stop containerd.service 2>/dev/null || true
unmount ` + kubeletDir + `/pods; unmount ` + kubeletDir + `/plugins
for namespace in /run/netns/cni-*; do [ ! -e "$namespace" ] || ip netns delete "${namespace##*/}" || true; done
for link in cni0 flannel.1 flannel-v6.1; do ip link delete "$link" 2>/dev/null || true; done
for tables in iptables ip6tables iptables-legacy ip6tables-legacy iptables-nft ip6tables-nft; do
	rules=$("$tables-save" 2>/dev/null) || continue
	case $rules in *KUBE-* | *FLANNEL-*) printf '%s\n' "$rules" | grep -Ev 'KUBE-|FLANNEL-|CNI-(HOSTPORT|DN-)|kube-router' | "$tables-restore" ;; esac
done
for set in $(ipset list -n 2>/dev/null | grep -E 'KUBE-|kube-router'); do ipset destroy "$set" || true; done
rm -f /etc/cni/net.d/*flannel*.conflist
for dir in ` + host.Quote(ownDirs()...) + ` ${ours:+/run/containerd /var/lib/containerd}; do
	case $dir in /run/*) unmount "$dir" ;; esac
	empty "$dir"
done
if grep -q ' ` + lineMark + `$' /etc/hosts; then kept=$(grep -v ' ` + lineMark + `$' /etc/hosts); printf '%s\n' "$kept" >/etc/hosts; fi`)
	return s.Shell(sharedKeysScript(nil).String()).Shell(system.Undo().String()).Shell(`empty /etc/kubestead; rmdir /etc/kubestead 2>/dev/null || true`)
}
