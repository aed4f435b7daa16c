#!/usr/bin/env bash
# 3+2 from an empty project, on the bare image. Both sides' nodes download from the sandbox's mirror.
. "${0%/*}/common.sh"
unset KUBESTEAD_BUNDLE

tofu_then_kubeadm() {
	tofu apply -auto-approve
	eval "$(tofu output -raw environment)"
	printf 'User debian\nStrictHostKeyChecking accept-new\nUserKnownHostsFile %s\nHost 10.*\nProxyJump %s\nHost *\n' "$work/known_hosts" "$JUMP" >ssh_config
	"$root/bench/peers/kubeadm.sh" create 1.34.3
}

if [[ $side == peer ]]; then
	tofu_init octavia=false flavor=m1.xlarge
	timed create tofu_then_kubeadm
	exit
fi
cluster_file <<END
kubernetes: {version: 1.34.3}
openstack: {image: debian-12, externalNetwork: public}
api: {loadBalancer: vip}
cloudProvider: none
controlPlane: {count: 3, flavor: m1.xlarge}
pools: [{name: workers, count: 2, flavor: m1.xlarge}]
END
timed create apply create
for _ in 1 2 3 4 5; do
	timed status kubestead status
	timed kubeconfig sh -c 'kubestead kubeconfig >/dev/null'
	timed apply-unchanged kubestead apply
done
