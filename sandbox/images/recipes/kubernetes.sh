# Kubernetes' programs, from conda-forge. They need nothing from their environment.
micromamba create --yes --quiet --prefix "$SCRATCH/conda" --override-channels --channel conda-forge --no-deps \
	kubernetes-{node,server,client}="$KUBERNETES_VERSION"
mv "$SCRATCH"/conda/bin/{kubeadm,kubelet,kubectl,kube-apiserver,kube-controller-manager,kube-scheduler,kube-proxy} .
