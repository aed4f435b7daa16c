#!/usr/bin/env bash
# The commands that need no cluster, on the examples and on 1,000 hosts.
. "${0%/*}/common.sh"
hosts() { for i in $(seq "$1" "$2"); do echo "$3- address: 10.1.$((i / 250)).$((i % 250 + 1))"; done; }
cluster_file <<END
api: {addresses: [10.2.0.1]}
network: {pods: [10.128.0.0/12]}
controlPlane:
  hosts:
$(hosts 0 2 '    ')
pools:
  - name: workers
    hosts:
$(hosts 3 999 '      ')
END
{
	sed 's,10.32.0.0/16,10.128.0.0/12,' "$root/examples/import/bmctl.yaml"
	printf -- '---\napiVersion: baremetal.cluster.gke.io/v1\nkind: NodePool\nmetadata: {name: many}\nspec:\n  clusterName: %s\n  nodes:\n' \
		"$(awk '/clusterName:/ { print $2; exit }' "$root/examples/import/bmctl.yaml")"
	hosts 0 999 '    '
} >bmctl.yaml
quietly() { kubestead "$@" >/dev/null; }
for _ in $(seq 10); do
	timed start-up quietly version
	timed validate quietly validate -f "$root/examples/ha.yaml"
	timed validate-1000 quietly validate
	timed convert quietly convert -f "$root/examples/import/install-config.yaml"
	timed convert-1000 quietly convert -f bmctl.yaml
done
