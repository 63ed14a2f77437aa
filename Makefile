VERSION ?= $(shell git describe --tags --match 'v*' --dirty 2>/dev/null || echo v0.1.0-dev)
IMAGE ?= zonewarden:$(VERSION:v%=%)
ARCH ?= $(shell go env GOARCH)
IMAGE_PLATFORMS ?= linux/amd64 linux/arm64
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist
FUZZTIME ?= 20000x

TOOLS := $(CURDIR)/.tools/bin
INSTALL := test/tools/install
CLUSTER := etcd kube-apiserver kubectl helm
MODULES := . test/mesh test/neighbours tools/release
STAMP := -X github.com/zonewarden/zonewarden/cmd/zonewarden/cli.version=$(VERSION)
RELEASE_BUILD := CGO_ENABLED=0 go build -trimpath -ldflags '-s -w $(STAMP)'
# The image leaves out Helm and kustomize, which would double its size.
IMAGE_BUILD := $(RELEASE_BUILD) -tags norender
RELEASE := go run -C tools/release .
# $(call build_each,PLATFORMS,FOLDER,BUILD)
build_each = for platform in $(1); do os=$${platform%/*} arch=$${platform\#*/}; \
	GOOS=$$os GOARCH=$$arch $(3) -o $(2)/zonewarden_$${os}_$$arch ./cmd/zonewarden || exit; done
UNIT_PACKAGES = $(shell go list ./... | grep -v /test/)

# Named first, so that the other packages run while it waits for leases and certificates.
SLOWEST := ./test/resilience

# The shared cache keeps the paths of whichever checkout filled it.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

# Tests that run the binary cannot tell Go's test cache about it.
TEST := go test -count=1 -timeout 30m

.PHONY: help build demo dev test unit integration release-tool neighbours race e2e fuzz bench grid generate lint vuln image chart chart-push dist tools clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/zonewarden
	go build -tags kustomize_disable_go_plugin_support -ldflags '$(STAMP)' -o bin/zonewarden ./cmd/zonewarden

demo: ## Install the chart on a local API server and apply the examples
	@$(INSTALL) $(CLUSTER) kube-scheduler kube-controller-manager
	@go run ./test/demo

dev: ## Leave the demo's cluster running, and print its kubeconfig. Takes VALUES=FILE and CONTROLLERS=1
	@$(INSTALL) $(CLUSTER) $(if $(CONTROLLERS),kube-scheduler kube-controller-manager)
	@go build -o bin/demo ./test/demo
	@bin/demo -dev -values "$(VALUES)" $(if $(CONTROLLERS),-controllers)

test: ## Run the unit tests, then the integration tests, even if the first fail
	@$(MAKE) --no-print-directory --keep-going unit integration release-tool

unit: ## Run the unit tests under the race detector
	@$(INSTALL) $(CLUSTER)
	$(TEST) -race $(UNIT_PACKAGES)

# These tests wait more than they work, so three packages at a time suit even two cores.
integration: ## Run the tests that need an API server and no istiod
	@$(INSTALL) $(CLUSTER) kube-scheduler kube-controller-manager prometheus promtool
	$(TEST) -p 3 $(SLOWEST) ./test/...

release-tool:
	cd tools/release && $(TEST) ./...

neighbours: ## Test beside Flux and Argo Rollouts, and an upgrade from the last release
	@$(INSTALL) $(CLUSTER) kube-scheduler kube-controller-manager
	cd test/neighbours && $(TEST) ./...

race: ## Run the integration tests against a binary built with the race detector
	@$(INSTALL) $(CLUSTER) kube-scheduler kube-controller-manager
	go build -race -tags norender -o bin/zonewarden-race ./cmd/zonewarden
	ZONEWARDEN_BINARY=$(CURDIR)/bin/zonewarden-race $(TEST) ./test/integration ./test/balancing

e2e: ## Test with the real istiod, scheduler, controller manager and Prometheus
	@$(INSTALL) $(CLUSTER) kube-scheduler kube-controller-manager pilot-discovery prometheus
	cd test/mesh && $(TEST) ./...

fuzz: ## Run every fuzz test for FUZZTIME, a count (20000x) or a duration
	@git grep --untracked -o '^func Fuzz[[:alnum:]_]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		echo "$$name in $$file"; \
		go test -C "$$(dirname "$$file")" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || exit; \
	done

bench: ## Time the binary beside its peers; pass flags in ARGS
	@$(INSTALL) $(CLUSTER) kube-scheduler kube-controller-manager prometheus istioctl
	$(IMAGE_BUILD) -o bin/zonewarden-release ./cmd/zonewarden
	ZONEWARDEN_BINARY=$${ZONEWARDEN_BINARY:-$(CURDIR)/bin/zonewarden-release} go run ./test/bench $(ARGS)

grid: ## Score the solver on the KEP-2004 grid; pass flags in ARGS
	go run ./test/grid $(ARGS)

generate: ## Rewrite the generated files
	go generate ./...

lint: ## Run go vet, golangci-lint, helm lint and actionlint
	@$(INSTALL) golangci-lint helm actionlint
	status=0; for module in $(MODULES); do \
		(cd $$module && go vet ./... && $(TOOLS)/golangci-lint run) || status=1; \
	done; exit $$status
	$(TOOLS)/helm lint --strict charts/zonewarden
	$(TOOLS)/actionlint

vuln: ## Check the binary's dependencies for known vulnerabilities
	@$(INSTALL) govulncheck
	$(TOOLS)/govulncheck ./cmd/...

image: ## Push IMAGE for IMAGE_PLATFORMS, or, if it names no registry, write bin/image.tar for ARCH
	rm -rf bin/image
ifeq ($(findstring /,$(IMAGE)),)
	$(call build_each,linux/$(ARCH),bin/image,$(IMAGE_BUILD))
	$(RELEASE) save $(IMAGE) $(CURDIR)/bin/image.tar $(CURDIR)/bin/image/*
else
	$(call build_each,$(IMAGE_PLATFORMS),bin/image,$(IMAGE_BUILD))
	$(RELEASE) push $(IMAGE) $(CURDIR)/bin/image/*
endif

chart: ## Package the chart into DIST, with IMAGE's repository as its default
	@$(INSTALL) helm
	rm -rf bin/chart && mkdir -p bin && cp -R charts/zonewarden bin/chart
	image=$(IMAGE); sed "s|^  repository: zonewarden\$$|  repository: $${image%:*}|" charts/zonewarden/values.yaml >bin/chart/values.yaml
	$(TOOLS)/helm package bin/chart --version $(VERSION:v%=%) --app-version $(VERSION:v%=%) --destination $(DIST)

chart-push: ## Package the chart and push it to CHARTS, such as oci://registry.example.com/charts
	$(if $(CHARTS),,$(error make chart-push needs CHARTS=oci://REGISTRY/PATH))
	@$(MAKE) --no-print-directory chart
	$(TOOLS)/helm push $(DIST)/zonewarden-$(VERSION:v%=%).tgz $(CHARTS) $(PUSH_FLAGS)

dist: ## Put binaries, archives and SBOMs for PLATFORMS, a krew manifest, the chart and checksums in DIST
	rm -f $(DIST)/zonewarden[-_.]*
	$(call build_each,$(PLATFORMS),$(DIST),$(RELEASE_BUILD))
	$(RELEASE) pack $(VERSION) $(CURDIR)/LICENSE $(abspath $(DIST))/zonewarden_*
	@$(MAKE) --no-print-directory chart
	cd $(DIST) && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) zonewarden[-_.]* >checksums.txt

tools: ## Install every tool that the tests and benchmarks use into .tools/bin
	@$(INSTALL) $(CLUSTER) kube-scheduler kube-controller-manager golangci-lint prometheus pilot-discovery istioctl promtool actionlint

clean: ## Remove what was built and installed
	[ ! -d .tools ] || chmod -R u+w .tools
	rm -rf bin dist .tools
