namespace: kubestead
name: cloud
version: 1.0.0
readme: README.md
authors:
  - The kubestead project
description: Magnum templates and clusters, CCE nodes and kubestead clusters, with updates, check mode and diffs
tags: [cloud, kubernetes, openstack]
build_ignore: ["*.go", ruff.toml]
