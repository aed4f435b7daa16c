#!/usr/bin/env bash
# 3+2 from 1.33 to 1.34. Each side upgrades a cluster that it has made, and downloads from the sandbox's mirror.
. "${0%/*}/common.sh"
unset KUBESTEAD_BUNDLE
on_hosts 5 1.33.4
if [[ $side == peer ]]; then
	name_images
	"$root/bench/peers/kubeadm.sh" create 1.33.4
	timed upgrade "$root/bench/peers/kubeadm.sh" upgrade 1.34.3
else
	kubestead apply --yes
	on_hosts 5 1.34.3
	timed upgrade apply upgrade
fi
