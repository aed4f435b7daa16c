#!/usr/bin/env bash
# The cloud's resources for 3+2 behind Octavia, on a real cloud: made, planned again, and destroyed.
. "${0%/*}/common.sh"
export OS_CLOUD=$KUBESTEAD_TEST_CLOUD KUBESTEAD_SSH_KEY=$work/key
ssh-keygen -q -t ed25519 -N '' -f key
if [[ $side == peer ]]; then
	tofu_init octavia=true flavor=m1.medium
	create=(tofu apply -auto-approve) plan=(tofu plan -detailed-exitcode) destroy=(tofu destroy -auto-approve)
else
	cluster_file <<-END
		openstack: {image: debian-12, externalNetwork: public}
		api: {loadBalancer: octavia}
		cloudProvider: none
		controlPlane: {count: 3, flavor: m1.medium}
		pools: [{name: workers, count: 2, flavor: m1.medium}]
	END
	create=(apply infra --until infrastructure) plan=(kubestead plan --until infrastructure --check) destroy=(kubestead destroy --yes)
fi
trap '[[ $? == 0 ]] || "${destroy[@]}"; rm -rf "$work"' EXIT
timed infra "${create[@]}"
for _ in 1 2 3; do timed noop "${plan[@]}"; done
timed destroy "${destroy[@]}"
