version: "2"

run:
  build-tags: [e2e]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        product:
          files: ["**/api/**", "**/internal/**", "**/cmd/kubestead/**", "!**/sandbox/**", "!$test"]
          deny:
            - pkg: kubestead/sandbox
              desc: the product knows nothing of the sandbox
        below-cluster:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/ui/**", "!**/internal/ansible/**", "!**/internal/cluster/**", "!$test"]
          deny:
            - { pkg: kubestead/internal/cli, desc: imports point away from the front ends }
            - { pkg: kubestead/internal/ui, desc: imports point away from the front ends }
            - { pkg: kubestead/internal/cluster, desc: cluster composes the others }
        siblings:
          files: ["**/internal/kube/**", "**/internal/addons/**", "**/internal/host/**", "**/internal/hosts/**", "**/internal/engine/**", "!$test"]
          deny:
            - { pkg: kubestead/internal/openstack, desc: only cluster joins the cloud to Kubernetes }
  exclusions:
    presets: [std-error-handling]
    rules:
      # age marks all but post-quantum keys as deprecated. Users encrypt to the keys that they have.
      - { path: internal/backup/keys.go, linters: [staticcheck], text: SA1019 }

formatters:
  enable: [gofmt]
