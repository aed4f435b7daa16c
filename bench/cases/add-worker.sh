#!/usr/bin/env bash
# A third worker for 3+2, on an image that has the artifacts: from the start of its sshd until it is Ready, and until apply ends.
. "${0%/*}/common.sh"
with_workers() {
	cluster_file <<-END
		openstack: {image: debian-12-kube, externalNetwork: public}
		api: {loadBalancer: vip}
		cloudProvider: none
		controlPlane: {count: 3, flavor: m1.xlarge}
		pools: [{name: workers, count: $1, flavor: m1.xlarge}]
	END
}
with_workers 2
kubestead apply --yes --kubeconfig "$KUBECONFIG"
worker=bench-workers-3
# It ends with the sandbox.
kubectl get nodes --watch --no-headers 3>&- | while read -r name status _; do
	[[ $name != "$worker" || $status != Ready ]] || echo "${EPOCHREALTIME/./}"
done >ready 3>&- &
with_workers 3
apply add-worker
ended=${EPOCHREALTIME/./}
listening=$(kubestead-sandbox exec --guest $worker -- journalctl -o short-unix -u ssh | awk '/Server listening/ && !seen++ { print $1 }')
sample add-worker-ready $(($(head -n 1 ready) - ${listening/./}))
sample add-worker $((ended - ${listening/./}))
