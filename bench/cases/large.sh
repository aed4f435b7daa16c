#!/usr/bin/env bash
# A real cluster on all of the sandbox's hosts.
. "${0%/*}/common.sh"
on_hosts "$(wc -w <<<"$SANDBOX_HOSTS")"
timed large apply large
timed large-status kubestead status
