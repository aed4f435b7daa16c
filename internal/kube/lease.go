package kube

// controllersLease is shell code for a controller manager that is to be ended. It keeps its lease as it stops, and
// for the 15 s until that runs out no pod is replaced, and Services go on leading to pods that have gone.
//
// `own_lease` prints the holder's id if that is this node's controller manager. The holder's name would not tell, since
// hosts may share one. `free_lease ID` is for when that process has ended. If either fails, the lease just runs out.
const controllersLease = `lease() {
	verb=$1; shift
	kubectl --kubeconfig /etc/kubernetes/controller-manager.conf --request-timeout 2s "$verb" \
		--raw /apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-controller-manager "$@"
}
own_lease() {
	holder=$(lease get | sed -n 's/.*"holderIdentity":"[^"]*_\([0-9a-f-]*\)".*/\1/p')
	kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 2s --server https://127.0.0.1:10257 --insecure-skip-tls-verify get --raw /metrics |
		grep -qxF 'leader_election_master_status{name="kube-controller-manager"} 1' && echo "$holder"
} 2>/dev/null
free_lease() {
	lease get | sed 's/"holderIdentity":"[^"]*_'"$1"'"/"holderIdentity":""/' | lease replace --validate=false -f -
} >/dev/null 2>&1`
