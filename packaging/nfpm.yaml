# The deb and the rpm. main.go sets the variables.
name: kubestead
version: ${VERSION}
arch: ${ARCH}
section: admin
maintainer: The kubestead authors
description: |-
  Kubernetes clusters from one file
  Builds and runs highly available Kubernetes clusters on OpenStack, or on
  existing machines, with no management cluster and no state store.
umask: 0o022
contents:
  - {src: "${STAGING}/kubestead", dst: /usr/bin/kubestead, expand: true}
  - {src: "${STAGING}/man1/*", dst: /usr/share/man/man1/, expand: true}
  - {src: "${STAGING}/*.md", dst: /usr/share/doc/kubestead/, expand: true}
  - {src: "${STAGING}/completions/kubestead.bash", dst: /usr/share/bash-completion/completions/kubestead, expand: true}
  - {src: "${STAGING}/completions/kubestead.fish", dst: /usr/share/fish/vendor_completions.d/kubestead.fish, expand: true}
  - {src: "${STAGING}/completions/_kubestead", dst: /usr/share/zsh/vendor-completions/_kubestead, expand: true, packager: deb}
  - {src: "${STAGING}/completions/_kubestead", dst: /usr/share/zsh/site-functions/_kubestead, expand: true, packager: rpm}
overrides:
  # ssh reads ~/.ssh/config for hosts, and git serves sync.
  deb: {suggests: [openssh-client, git]}
  rpm: {suggests: [openssh-clients, git-core]}
