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
      # Each layer names what it may import of this module. A final $ keeps host from matching hosts.
      rules:
        product:
          files: ["**/api/**", "**/internal/**", "**/cmd/kubestead/**", "!**/sandbox/**", "!$test"]
          deny:
            - {pkg: kubestead/sandbox, desc: the product knows nothing of the sandbox}
            - {pkg: kubestead/internal/testkit, desc: only tests use it}
        below-the-front-ends:
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: kubestead/internal/cli, desc: only main uses the command line}
        joiners:
          files: ["**/internal/cluster/**", "**/internal/fleet/**", "!$test"]
          deny:
            - {pkg: kubestead/internal/ansible, desc: a front end}
            - {pkg: kubestead/internal/drawing, desc: a front end}
            - {pkg: kubestead/internal/scaffold, desc: a front end}
            - {pkg: kubestead/internal/ui, desc: a front end}
        managed:
          list-mode: lax
          files: ["**/internal/managed/**", "**/internal/magnum/**", "**/internal/cce/**", "!$test"]
          deny: [{pkg: kubestead/, desc: the managed kinds know nothing of our own clusters}]
          allow:
            - kubestead/api
            - kubestead/internal/cce
            - kubestead/internal/engine
            - kubestead/internal/formats
            - kubestead/internal/magnum
            - kubestead/internal/managed
            - kubestead/internal/openstack
            - kubestead/internal/suggest
        cloud:
          list-mode: lax
          files: ["**/internal/openstack/**", "!$test"]
          deny: [{pkg: kubestead/, desc: only cluster joins the cloud to the nodes}]
          allow:
            - kubestead/api
            - kubestead/internal/engine
            - kubestead/internal/facts
            - kubestead/internal/home
            - kubestead/internal/openstack
            - kubestead/internal/redact
            - kubestead/internal/suggest
            - kubestead/internal/versions
            - kubestead/internal/yamldoc
        nodes:
          list-mode: lax
          files: ["**/internal/addons/**", "**/internal/hosts/**", "**/internal/kube/**", "!$test"]
          deny: [{pkg: kubestead/, desc: only cluster joins these to each other and to the cloud}]
          allow:
            - kubestead/api
            - kubestead/internal/artifacts
            - kubestead/internal/engine
            - kubestead/internal/facts
            - kubestead/internal/host$
            - kubestead/internal/kubeclient
            - kubestead/internal/redact
            - kubestead/internal/suggest
            - kubestead/internal/versions
            - kubestead/internal/yamldoc
        files:
          list-mode: lax
          files: ["**/internal/formats/**", "**/internal/yamldoc/**", "**/internal/ztp/**", "!$test"]
          deny: [{pkg: kubestead/, desc: files are read offline}]
          allow:
            - kubestead/api
            - kubestead/internal/formats
            - kubestead/internal/home
            - kubestead/internal/suggest
            - kubestead/internal/versions
            - kubestead/internal/yamldoc
            - kubestead/internal/ztp
        tools:
          list-mode: lax
          files: ["**/internal/artifacts/**", "**/internal/backup/**", "**/internal/host/**", "**/internal/kubeclient/**", "**/internal/trace/**", "**/internal/ui/**", "!$test"]
          deny: [{pkg: kubestead/, desc: these know only the engine and the leaves}]
          allow:
            - kubestead/api
            - kubestead/internal/engine
            - kubestead/internal/facts
            - kubestead/internal/home
            - kubestead/internal/redact
            - kubestead/internal/versions
            - kubestead/internal/wholefile
        leaves:
          list-mode: lax
          files: ["**/api/**", "**/internal/facts/**", "!$test"]
          deny: [{pkg: kubestead/, desc: a leaf}]
          allow:
            - kubestead/api
            - kubestead/internal/suggest
            - kubestead/internal/versions
        alone:
          list-mode: lax
          files: ["**/internal/engine/**", "**/internal/home/**", "**/internal/redact/**", "**/internal/suggest/**", "**/internal/versions/**", "**/internal/wholefile/**", "!$test"]
          deny: [{pkg: kubestead/, desc: these know nothing of the rest}]
  exclusions:
    presets: [std-error-handling]
    rules:
      # age marks all but post-quantum keys as deprecated. Users encrypt to the keys that they have.
      - { path: internal/backup/keys.go, linters: [staticcheck], text: SA1019 }

formatters:
  enable: [gofmt]
