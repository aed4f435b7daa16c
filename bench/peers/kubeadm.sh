#!/usr/bin/env bash
# kubeadm.sh create|upgrade VERSION does with stock kubeadm what Kubernetes' manual says, for the same components as kubestead's.
# It takes CONTROL_PLANE and WORKERS (addresses), VIP, API (where users reach it), MTU, and ./ssh_config.
set -euo pipefail
version=$2 here=${0%/*}
read -r first others <<<"$CONTROL_PLANE"
printf 'IdentityFile %s\nControlMaster auto\nControlPersist 600\nControlPath %s/%%C\nConnectTimeout 2\n' "$KUBESTEAD_SSH_KEY" "$PWD" >>ssh_config

on() { ssh -n -F ssh_config "$1" sudo "${@:2}"; }
# node ADDRESS TASK runs a task of node.sh there.
node() { ssh -F ssh_config "$1" sudo bash -s "$2" "$version" "$1" "$VIP" $CONTROL_PLANE <"$here/node.sh"; }
# together FUNCTION ADDRESS... fails if any does.
together() {
	local address jobs=()
	for address in "${@:2}"; do
		"$1" "$address" &
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do wait "$job"; done
}

prepare() {
	until on "$1" true; do sleep 0.2; done
	node "$1" prepare
}
join_worker() { on "$1" $join; }

# The pod network and the policy controller are kubestead's own manifests, with this cluster's values.
manifests() {
	cat "$here/rights.yaml"
	for name in flannel network-policy; do
		echo ---
		sed -e "s/value: 10.0.0.5/value: $VIP/; s/\"EnableIPv6\":true/\"EnableIPv6\":false/; s/--enable-ipv6=true/--enable-ipv6=false/; s/\"MTU\":1430/\"MTU\":${MTU:-1450}/" \
			-e '/service-cluster-ip-range=fd00/d' \
			-e 's,registry.test/mirror/flannel,ghcr.io/flannel-io/flannel,; s,registry.test/mirror/kube-router:.*,docker.io/cloudnativelabs/kube-router:v2.12.1,' \
			"$here/../../internal/addons/testdata/$name.yaml"
	done
}

create() {
	together prepare $CONTROL_PLANE $WORKERS
	key=$(on "$first" kubeadm certs certificate-key)
	on "$first" "sed -i 's/CERTIFICATE_KEY/$key/; s/USERS_ADDRESS/$API/' /etc/kubeadm.yaml && sudo kubeadm init --config /etc/kubeadm.yaml --upload-certs" >/dev/null
	on "$first" cat /etc/kubernetes/admin.conf | sed "s/$VIP:6443/$API:6443/" | install -m 600 /dev/stdin "$KUBECONFIG"
	manifests | kubectl apply -f -
	join=$(on "$first" kubeadm token create --print-join-command)
	for address in $others; do
		on "$address" $join --control-plane --certificate-key "$key" --apiserver-advertise-address "$address"
	done
	together join_worker $WORKERS
}

# A new kubelet restarts its node's API server, which may be the one that answers.
persist() {
	for _ in $(seq 120); do "$@" && return; sleep 1; done
	return 1
}
upgrade_kubelet() {
	name=$(on "$1" hostname)
	persist kubectl drain "$name" --ignore-daemonsets
	node "$1" upgrade_kubelet
	persist kubectl uncordon "$name"
}
fetch_kubeadm() { node "$1" upgrade_kubeadm; }

upgrade() {
	together fetch_kubeadm $CONTROL_PLANE $WORKERS
	# Its preflight runs a Job that needs upstream's pause image, which the sandbox may lack.
	on "$first" kubeadm upgrade apply "v$version" --yes --skip-phases preflight
	for address in $others; do on "$address" kubeadm upgrade node; done
	for address in $CONTROL_PLANE; do upgrade_kubelet "$address"; done
	for address in $WORKERS; do
		persist on "$address" kubeadm upgrade node
		upgrade_kubelet "$address"
	done
}

# This is what `kubestead apply` waits for.
check() {
	kubectl wait nodes --all --for "jsonpath={.status.nodeInfo.kubeletVersion}=v$version" --timeout 5m
	kubectl wait nodes --all --for condition=Ready --timeout 5m
	kubectl -n kube-system run "probe-$1" --image "$BUSYBOX" --restart OnFailure --command -- \
		sh -c 'trap "exit 0" USR1; while true; do timeout 2 wget -q -O /dev/null http://kube-dns.kube-system.svc.cluster.local.:9153/metrics && kill -USR1 1 & sleep 0.2; done'
	kubectl -n kube-system rollout status daemonsets --timeout 5m
	kubectl -n kube-system rollout status deployment/coredns --timeout 5m
	kubectl -n kube-system wait "pod/probe-$1" --for 'jsonpath={.status.phase}=Succeeded' --timeout 5m
	kubectl -n kube-system delete "pod/probe-$1" --wait=false
}

BUSYBOX=registry.k8s.io/e2e-test-images/busybox:1.37.0-1
"$1"
check "$1"
