#!/usr/bin/env bash
# 3+2 on booted hosts that have the artifacts. Ours then adds a host.
. "${0%/*}/common.sh"
on_hosts 5
if [[ $side == peer ]]; then
	name_images
	timed bringup "$root/bench/peers/kubeadm.sh" create 1.34.3
else
	timed bringup apply bringup
	on_hosts 6
	timed add-host apply add-host
fi
