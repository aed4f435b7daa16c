#!/usr/bin/env bash
# 20 Magnum templates, by upstream's module, by ours and by apply.
. "${0%/*}/common.sh"
mkdir -p ansible_collections/kubestead
ln -s "$root/ansible" ansible_collections/kubestead/cloud
export PATH=$BENCH_RIVALS/bin:$PATH ANSIBLE_COLLECTIONS_PATH=$work
"$root/bin/bench/templates" -cloud "$KUBESTEAD_TEST_CLOUD" -kubestead "$root/bin/kubestead" >&3
