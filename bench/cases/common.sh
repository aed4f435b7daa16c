# What all cases share. They run from the checkout, and are given their side: ours or peer.
set -euo pipefail
side=${1:-ours}
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PATH=$root/bin:$PATH${BENCH_RIVALS:+:$BENCH_RIVALS/bin} XDG_CACHE_HOME=$work KUBECONFIG=$work/kubeconfig
cd "$work"
# Standard output is for samples alone.
exec 3>&1 1>&2

# timed CASE COMMAND... prints a sample. A command that fails ends the case.
timed() {
	local started=${EPOCHREALTIME/./}
	"${@:2}" 3>&-
	sample "$1" $((${EPOCHREALTIME/./} - started))
}

# sample CASE MICROSECONDS
sample() {
	printf '%s %s %d.%06d\n' "$1" "$side" $(($2 / 1000000)) $(($2 % 1000000)) >&3
	echo "$1 took $(($2 / 1000)) ms"
}

# cluster_file writes cluster.yaml around the spec on standard input.
cluster_file() {
	{ printf 'apiVersion: kubestead/v1\nkind: Cluster\nmetadata: {name: bench}\nspec:\n'; sed 's/^/  /'; } >cluster.yaml
}

# on_hosts COUNT [VERSION] writes the file for that many of the sandbox's hosts, and has both sides know their keys.
on_hosts() {
	read -ra hosts <<<"$SANDBOX_HOSTS"
	export HOME=$work
	mkdir -p .ssh
	[[ -s .ssh/known_hosts ]] || ssh-keyscan -t ed25519 "${hosts[@]}" >.ssh/known_hosts
	printf 'User root\nUserKnownHostsFile %s\n' "$work/.ssh/known_hosts" >ssh_config
	export CONTROL_PLANE=${hosts[*]:0:3} WORKERS=${hosts[*]:3:$1-3} VIP=$SANDBOX_VIP API=$SANDBOX_VIP
	cluster_file <<-END
		kubernetes: {${2:+version: \"$2\"}}
		api: {addresses: [$VIP]}
		controlPlane: {hosts: [$(printf '{address: %s}, ' $CONTROL_PLANE)]}
		pools: [{name: workers, hosts: [$(printf '{address: %s}, ' $WORKERS)]}]
	END
	# Neither side is to pay for the end of the machines' boot.
	for i in $(seq "$1"); do
		kubestead-sandbox exec --guest "host-$i" -- cloud-init status --wait >/dev/null
	done
}

# name_images gives the images that are in place the tags that kubeadm wants, so that the peer pulls nothing either.
name_images() {
	for i in 1 2 3 4 5; do
		kubestead-sandbox exec --guest "host-$i" -- bash -ec '
			containerd &>/dev/null & until ctr version &>/dev/null; do sleep 0.1; done
			for wanted in $(kubeadm config images list --kubernetes-version "$(kubeadm version -o short)"); do
				had=$(ctr -n k8s.io images ls -q | grep "^${wanted%:*}:")
				[[ $had == "$wanted" ]] || ctr -n k8s.io images tag "$had" "$wanted"
			done
			kill $!; wait'
	done
}

apply() { kubestead apply --yes --trace "$root/bench/out/$1.trace.json" "${@:2}"; }

# tofu_init VARIABLE=VALUE... readies the peer's configuration, which a user does once.
tofu_init() {
	cp "$root"/bench/peers/tofu/*.tf .
	tofu init -no-color -plugin-dir "$BENCH_RIVALS/plugins"
	export TF_CLI_ARGS=-no-color
	for variable in "public_key=$(cat "$KUBESTEAD_SSH_KEY.pub")" "$@"; do export "TF_VAR_$variable"; done
}
