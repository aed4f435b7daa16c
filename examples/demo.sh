#!/bin/sh
# What `make demo` runs inside the sandbox.
set -eu
export KUBECONFIG="$SANDBOX_DIR/kubeconfig"
show() { printf '\n$ %s\n' "$*"; "$@"; }

show kubestead apply -f examples/ha.yaml --yes --kubeconfig "$KUBECONFIG"
show kubectl get nodes
show kubectl apply -f examples/web.yaml
show kubectl rollout status deployment/web --timeout=3m
show kubectl exec deployment/web -- sh -c 'for try in 1 2 3 4 5; do wget -q -O- http://web:8080 && exit; sleep 1; done; exit 1'

cat <<END

The cluster is still running. To look around:

    sudo bin/kubestead-sandbox exec --name demo -- env KUBECONFIG=$KUBECONFIG bash
    kubectl get pods -A
    kubestead status -f examples/ha.yaml
    kubestead ssh -f examples/ha.yaml demo-cp-1

To stop it and remove everything:

    make demo-down
END
