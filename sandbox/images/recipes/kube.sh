# root/ is the layer that has a node's programs in place, but none of their configuration.
# seed/ is a /var/lib/containerd with every image unpacked. $SCRATCH/members has the
# bundle's files/NAME and images/NAME.
members=$SCRATCH/members
mount_guest "$PWD/root" "$SITE/root:$DEBIAN/root"

mkdir "$guest/tmp/apt"
mount --bind -o ro "$APT" "$guest/tmp/apt"
echo 'deb [trusted=yes] file:/tmp/apt ./' >"$guest/tmp/sources.list"
mkdir -p "$guest/tmp/lists/partial"
apt=(apt-get --yes -o Dir::Etc::SourceList=/tmp/sources.list -o Dir::State::Lists=/tmp/lists -o Dir::Cache=/tmp -o Dpkg::Use-Pty=0)
in_guest "${apt[@]}" update
in_guest "${apt[@]}" install iptables keepalived
in_guest systemctl disable keepalived

install -t "$guest/usr/local/bin" "$members"/files/{kubeadm,kubelet,kubectl}
install -t "$guest/usr/local/sbin" "$members/files/runc"
tar -xz --no-same-owner -f "$members/files/containerd" -C "$guest/usr/local"
mkdir -p "$guest/opt/cni/bin"
tar -xz --no-same-owner -f "$members/files/cni-plugins" -C "$guest/opt/cni/bin"
mkdir bin
ln root/usr/local/bin/kubectl bin/

# The guest's own containerd fills the seed, and sees nothing of one that the host may run.
mkdir -p seed "$guest/tmp/seed"
mount --bind seed "$guest/tmp/seed"
mount -t tmpfs tmpfs "$guest/run"
cat >"$guest/tmp/containerd.toml" <<'END'
version = 3
root = "/tmp/seed"
imports = []
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.cri.v1.images", "io.containerd.cri.v1.runtime", "io.containerd.internal.v1.opt"]
END
chroot "$guest" /usr/local/bin/containerd --config /tmp/containerd.toml --log-level warn &
containerd=$!
until [[ -S $guest/run/containerd/containerd.sock ]]; do
	kill -0 "$containerd"
	sleep 0.1
done
for image in "$members"/images/*; do
	in_guest /usr/local/bin/ctr -n k8s.io images import - <"$image"
done
kill "$containerd"
wait "$containerd"
