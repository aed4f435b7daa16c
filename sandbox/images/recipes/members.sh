# The members of a `packages` bundle, laid out as upstream's are: $SCRATCH/members has
# files/NAME, layers/NAME.tar, and versions/NAME for the files that come from Debian.
# $ETCD_FROM names the variable of the piece that has etcd.
mkdir -p "$SCRATCH"/members/{files,layers,versions} "$SCRATCH/roots"
mount_guest "$SCRATCH/unpacked" "$DEBIAN/root"
for deb in "$DEBIAN"/debs/*.deb; do
	dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$guest"
done
pack() { tar -c --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner "$@"; }

cd "$SCRATCH/members"
ln "$KUBERNETES"/{kubeadm,kubelet,kubectl} files/
cp "$guest/usr/sbin/runc" files/
pack -C "$TOOLS" --transform 's,^,bin/,' containerd containerd-shim-runc-v2 ctr | gzip -1 >files/containerd
pack -C "$guest/usr/lib/cni" ./{bandwidth,bridge,firewall,host-local,loopback,portmap,ptp,tuning} | gzip -1 >files/cni-plugins
upstream_version() { dpkg-deb --field "$DEBIAN/debs/$1.deb" Version | sed 's/[+~-].*//'; }
upstream_version runc >versions/runc
upstream_version containernetworking-plugins >versions/cni-plugins

# Each of these adds to the image whose root is the first argument.
add() { install -D "$2" "$1$3"; }
libraries() { in_guest ldd "$@" | grep -oP '^\t(\S+ => )?\K/\S+' | sort -u; }
add_debian() {
	local root=$1 path
	shift
	for path in "$@" $(libraries "$@"); do
		add "$root" "$guest$(in_guest realpath "$path")" "$path"
	done
}
# conda-forge's programs name the dynamic loader, though they load no library.
add_conda() {
	local loader
	loader=$(libraries /bin/true | grep /ld-linux)
	add "$1" "$guest$(in_guest realpath "$loader")" "$loader"
	add "$1" "$2/$1" "/usr/local/bin/$1"
}
add_iptables() {
	local extensions name
	extensions=$(in_guest sh -c 'echo /usr/lib/*/xtables')
	# kube-proxy balances with the statistic extension, which alone needs libm.
	add_debian "$1" /usr/sbin/{xtables-nft-multi,nft} "$extensions/libxt_statistic.so"
	tar -c -C "$guest" ".$extensions" | tar -x -C "$1"
	for name in ip{,6}tables{,-save,-restore}; do
		ln -s xtables-nft-multi "$1/usr/sbin/$name"
	done
	install -D -m 644 -t "$1/etc" "$guest/etc/protocols"
}
add_shell() {
	local applet
	add "$1" "$guest/bin/busybox" /bin/busybox
	for applet in $(in_guest busybox --list | grep -vx busybox); do
		ln -s busybox "$1/bin/$applet"
	done
	install -d -m 1777 "$1/tmp"
	install -D -m 644 -t "$1/etc" "$guest"/etc/{passwd,group}
}

cd "$SCRATCH/roots"
for name in kube-apiserver kube-controller-manager kube-scheduler kube-proxy; do
	add_conda "$name" "$KUBERNETES"
done
add_iptables kube-proxy
for name in etcd etcdctl etcdutl; do
	add etcd "${!ETCD_FROM}/$name" "/usr/local/bin/$name"
done
add coredns "$TOOLS/coredns" /coredns
add pause "$guest/bin/busybox" /bin/busybox
add flannel "$RECENT/flannel" /opt/bin/flanneld
add_iptables flannel
add_shell flannel
add_shell busybox
for name in openstack-cloud-controller-manager cinder-csi-plugin; do
	add "$name" "$TOOLS/$name" "/bin/$name"
done
add_debian cinder-csi-plugin /bin/{mount,umount,findmnt} /sbin/{blkid,blockdev,fsck,fsck.ext4,mkfs.ext4,dumpe2fs,resize2fs}
install -D -m 644 -t cinder-csi-plugin/etc "$guest/etc/mke2fs.conf"
# A guest's config drive is a directory, since the kernel may have no iso9660.
add cinder-csi-plugin "$guest/bin/busybox" /bin/busybox
install -d -m 1777 cinder-csi-plugin/tmp
printf '#!/bin/busybox sh\nexec /bin/mount --bind "$1" "$2"\n' >cinder-csi-plugin/sbin/mount.iso9660
chmod +x cinder-csi-plugin/sbin/mount.iso9660
for name in csi-provisioner csi-resizer; do
	add "$name" "$TOOLS/$name" "/$name"
done
add csi-attacher "$TOOLS/attacher" /csi-attacher
add csi-node-driver-registrar "$RECENT/csi-node-driver-registrar" /csi-node-driver-registrar
add kube-router "$RECENT/kube-router" /usr/local/bin/kube-router
add_iptables kube-router
add_debian kube-router /usr/sbin/ipset
add controller "$TOOLS/controller" /controller
add speaker "$TOOLS/speaker" /speaker
add_conda traefik "$TRAEFIK"
for name in *; do
	pack -C "$name" -f "$SCRATCH/members/layers/$name.tar" .
done
