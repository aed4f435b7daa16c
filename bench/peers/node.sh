# node.sh TASK VERSION ADDRESS VIP CONTROL_PLANE... is the part of kubeadm.sh that runs on a node, as root.
set -euo pipefail
task=$1 version=$2 address=$3 vip=$4
shift 4
control_plane=("$@")
is_control_plane() { [[ " ${control_plane[*]} " == *" $address "* ]]; }
cd "$(mktemp -d)"

# download URL [CHECKSUM_URL]
download() {
	local name=${1##*/} sums
	curl -fsSL -o "$name" "$1"
	sums=$(curl -fsSL "${2:-$1.sha256}")
	[[ $sums == *"$(sha256sum <"$name" | cut -d' ' -f1)"* ]]
}
# in_parallel COMMAND... fails if any does.
in_parallel() {
	local command jobs=()
	for command; do
		eval "$command" </dev/null &
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do wait "$job"; done
}
install_kubernetes() {
	download "https://dl.k8s.io/release/v$version/bin/linux/amd64/$1"
	install "$1" /usr/local/bin/
}
install_kubectl() { ! is_control_plane || install_kubernetes kubectl; }
install_packages() {
	apt-get -qq update
	apt-get -qq --no-install-recommends install iptables $(! is_control_plane || echo keepalived) >/dev/null
}
install_runtime() {
	local containerd=https://github.com/containerd/containerd/releases/download/v2.2.10/containerd-static-2.2.10-linux-amd64.tar.gz
	local runc=https://github.com/opencontainers/runc/releases/download/v1.3.6/runc
	local plugins=https://github.com/containernetworking/plugins/releases/download/v1.9.1/cni-plugins-linux-amd64-v1.9.1.tgz
	in_parallel "download $containerd $containerd.sha256sum" "download $runc.amd64 $runc.sha256sum" "download $plugins"
	mkdir -p /opt/cni/bin
	in_parallel "tar -xzf ${containerd##*/} -C /usr/local" "tar -xzf ${plugins##*/} -C /opt/cni/bin" "install runc.amd64 /usr/local/sbin/runc"
}
# Joining in turn would otherwise pull in turn.
pull_images() { ! is_control_plane || kubeadm config images pull --kubernetes-version "v$version"; }

start_runtime() {
	mkdir -p /etc/containerd
	cat >/etc/containerd/config.toml <<-END
		version = 3
		imports = ["/etc/containerd/conf.d/*.toml"]
		[plugins."io.containerd.cri.v1.images".pinned_images]
		sandbox = "$(kubeadm config images list --kubernetes-version "v$version" | grep pause)"
		[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc]
		runtime_type = "io.containerd.runc.v2"
		options = { SystemdCgroup = true }
	END
	cat >/etc/systemd/system/containerd.service <<-END
		[Service]
		Type=notify
		ExecStart=/usr/local/bin/containerd
		Restart=always
		Delegate=yes
		KillMode=process
		TasksMax=infinity
		[Install]
		WantedBy=multi-user.target
	END
	cat >/etc/systemd/system/kubelet.service <<-'END'
		[Service]
		EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
		EnvironmentFile=-/etc/default/kubelet
		ExecStart=/usr/local/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf \
		  --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
		Restart=always
		RestartSec=10
		[Install]
		WantedBy=multi-user.target
	END
	systemctl -q enable containerd kubelet
	systemctl start containerd
}

start_vip() {
	cat >/etc/keepalived/keepalived.conf <<-END
		global_defs {
		  vrrp_version 3
		  script_user root
		}
		vrrp_script api {
		  script "/usr/bin/curl -sfk -m 2 -o /dev/null https://localhost:6443/readyz"
		  interval 3
		  weight -2
		}
		vrrp_instance api {
		  state $([[ $address == "${control_plane[0]}" ]] && printf 'MASTER\n  priority 101' || printf 'BACKUP\n  priority 100')
		  interface $(ip -o address show to "$address" | cut -d' ' -f2)
		  virtual_router_id 51
		  unicast_src_ip $address
		  unicast_peer {
		$(printf '    %s\n' "${control_plane[@]}" | grep -vxF "    $address")
		  }
		  virtual_ipaddress {
		    $vip
		  }
		  track_script {
		    api
		  }
		}
	END
	systemctl -q enable keepalived
	systemctl restart keepalived
}

prepare() {
	if ! command -v kubeadm >/dev/null; then
		in_parallel install_packages install_runtime "install_kubernetes kubeadm" "install_kubernetes kubelet" install_kubectl
	fi
	printf 'net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1\n' >/etc/sysctl.d/kubernetes.conf
	sysctl -qp /etc/sysctl.d/kubernetes.conf
	grep -qw "$(hostname)" /etc/hosts || echo "$address $(hostname)" >>/etc/hosts
	start_runtime
	is_control_plane || return 0
	start_vip
	[[ $(ctr -n k8s.io images ls -q) ]] || pull_images
	cat >/etc/kubeadm.yaml <<-END
		apiVersion: kubeadm.k8s.io/v1beta4
		kind: InitConfiguration
		certificateKey: "CERTIFICATE_KEY"
		localAPIEndpoint: {advertiseAddress: $address}
		---
		apiVersion: kubeadm.k8s.io/v1beta4
		kind: ClusterConfiguration
		kubernetesVersion: v$version
		controlPlaneEndpoint: $vip:6443
		apiServer: {certSANs: [USERS_ADDRESS]}
		networking: {podSubnet: 10.244.0.0/16, serviceSubnet: 10.96.0.0/16}
		---
		apiVersion: kubeproxy.config.k8s.io/v1alpha1
		kind: KubeProxyConfiguration
		mode: nftables
		conntrack: {maxPerCore: 0}
	END
}

upgrade_kubeadm() {
	install_kubernetes kubeadm
	pull_images
}

upgrade_kubelet() {
	in_parallel "install_kubernetes kubelet" install_kubectl
	systemctl restart kubelet
}

"$task" </dev/null
