# root/ is stock Debian, with what a vendor's cloud image has. debs/ has the packages that
# guests may install or that bundles are made from, with the dependencies that root/ lacks.
mkdir debs
export DEBS=$PWD/debs
mmdebstrap --mode=root --variant=apt --format=directory \
	--hook-dir=/usr/share/mmdebstrap/hooks/merged-usr \
	--include=systemd,systemd-sysv,dbus,openssh-server,cloud-init,sudo,curl,ca-certificates,iproute2,procps,kmod \
	--dpkgopt=force-unsafe-io \
	--dpkgopt='path-exclude=/usr/share/doc/*' \
	--dpkgopt='path-exclude=/usr/share/locale/*' \
	--dpkgopt='path-exclude=/usr/share/man/*' \
	--customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install --yes --download-only \
		-o Dir::Cache::archives="$DEBS" -o APT::Sandbox::User=root \
		keepalived iptables haproxy nftables conntrack ipset e2fsprogs busybox-static runc containernetworking-plugins' \
	bookworm "$PWD/root"
rm -r debs/lock debs/partial
for deb in debs/*.deb; do
	mv "$deb" "${deb%%_*}.deb"
done
