#!/bin/sh
# WANT_JSON
binary=${KUBESTEAD_BINARY:-kubestead}
command -v "$binary" >/dev/null && exec "$binary" ansible cluster "$1"
echo '{"failed": true, "msg": "kubestead is not installed on this host: put it on PATH, or name it in KUBESTEAD_BINARY"}'
exit 1
