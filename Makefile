# `make demo` and `make test` are the two to know; README.md has the rest.
export CGO_ENABLED := 0

CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kubestead-build
SUDO := $(if $(filter 0,$(shell id -u)),,sudo --preserve-env env "PATH=$(PATH)")
# Where the sandbox's bundle comes from: package registries, or the upstream releases.
SOURCE ?= $(if $(shell command -v micromamba),packages,upstream)
SANDBOX_PACKAGES := mmdebstrap debian-archive-keyring gcc libc6-dev nftables iproute2 procps openssh-client curl git
LINT_VERSION := 2.16.0
LINT := $(CACHE)/golangci-lint-$(LINT_VERSION)/bin/golangci-lint
# Ansible, kustomize and Python's linters. Without micromamba they come from PATH, and tests skip what is missing.
PEERS := $(if $(shell command -v micromamba),$(CACHE)/peers-1)
export PATH := $(PATH)$(if $(PEERS),:$(PEERS)/bin)
DEMO := $(SUDO) bin/kubestead-sandbox exec --name demo --
# The release that the e2e tests run, if not the sandbox's default.
KUBERNETES ?=
E2E := $(SUDO) env KUBESTEAD_E2E_KUBERNETES=$(KUBERNETES) go test -tags e2e -count 1 -p 1 -v

.PHONY: build test lint dist bench collection contract sandbox e2e e2e-full demo demo-down

build:
	go build -o bin/ ./cmd/...

test: | $(PEERS)
	go test ./...

lint: $(LINT) | $(PEERS)
	go vet -tags e2e ./...
	$(LINT) run
	env ruff check --no-cache ansible
	env ruff format --no-cache --check ansible
	env mypy --strict --cache-dir /dev/null ansible

# `make dist PLATFORMS=linux/amd64` takes a fifth of the time.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST ?= dist
# 2.49.2 needs a commit of anchore/ar that not every module proxy has.
NFPM_VERSION := 2.49.1
NFPM := $(CACHE)/nfpm-$(NFPM_VERSION)/nfpm

dist: $(NFPM)
	go run ./packaging -nfpm $(NFPM) -to $(DIST) $(PLATFORMS)

$(NFPM):
	GOBIN=$(@D) go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v$(NFPM_VERSION)

collection: | $(PEERS)
	env ansible-galaxy collection build --force --output-path dist ansible </dev/null 2>&1 | cat
	test -s dist/kubestead-cloud-*.tar.gz

$(CACHE)/peers-1:
	micromamba create -q -y -p $@ -c conda-forge --override-channels ansible-core=2.20.3 kustomize=5.8.1 ruff mypy

# Built here, since it refuses code for a newer Go than the one that built it.
$(LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

# The suites that `make test` runs against the simulator, against a real cloud.
contract:
	@test -n "$(KUBESTEAD_TEST_CLOUD)" || { echo "Set KUBESTEAD_TEST_CLOUD to an entry of clouds.yaml." >&2; exit 2; }
	go test -count 1 -p 1 -timeout 60m ./sandbox/contract ./internal/openstack ./internal/ansible

# Installs the host's packages, and builds the sandbox's bundle and images unless they are cached.
sandbox: build
	@dpkg-query -W -f '$${db:Status-Status}\n' $(SANDBOX_PACKAGES) 2>&1 | grep -qvx installed || exit 0; \
		$(SUDO) apt-get -q update; $(SUDO) apt-get -q -y --no-install-recommends install $(SANDBOX_PACKAGES)
	$(SUDO) bin/kubestead-sandbox prepare --source $(SOURCE) $(if $(KUBERNETES),--kubernetes $(KUBERNETES))

e2e: sandbox
	$(E2E) -timeout 70m ./sandbox/e2e ./e2e

e2e-full: sandbox
	KUBESTEAD_E2E_FULL=1 $(E2E) -timeout 3h ./sandbox/e2e ./e2e

# docs/performance.md describes the cases. CASE picks one, and ROUNDS says how often each side runs.
ROUNDS ?= 3
RIVALS := $(CACHE)/rivals-1
bench: sandbox | $(PEERS) $(RIVALS)
	go build -o bin/bench/ ./bench ./bench/templates
	$(SUDO) env BENCH_RIVALS=$(RIVALS) bin/bench/bench -rounds $(ROUNDS) $(CASE)

$(RIVALS):
	micromamba create -q -y -p $@ -c conda-forge --override-channels opentofu terraform-provider-openstack=1.31.0 ansible openstacksdk

demo: sandbox demo-down
	$(SUDO) bin/kubestead-sandbox up --name demo --source $(SOURCE)
	$(DEMO) sh examples/demo.sh

demo-down: build
	$(SUDO) bin/kubestead-sandbox down --name demo
