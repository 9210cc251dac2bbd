# The binary also runs inside nodes, so it is static.
export CGO_ENABLED := 0

# Packages are tested one at a time, since most start servers or nodes. Vetting is lint's job.
GO_TEST := go test -p 1 -count=1 -vet=off
TIMEOUT := 60m

.PHONY: build demo test test-packages test-local test-vms test-others test-virtual test-full conformance bench bench-fleet lab flux-images release lint generate deps test-deps

build: ## Build bin/slipway.
	go build -o bin/slipway ./cmd/slipway

demo: deps build ## Create the cluster "demo": one control plane and two workers. Needs root.
	bin/slipway create cluster demo --workers 2

test: test-deps ## Run the tests, with one real end-to-end test for each feature. Needs root.
	$(GO_TEST) -timeout $(TIMEOUT) -run '^$$' ./test/e2e # This builds all that the tests need.
	$(MAKE) --no-print-directory --keep-going --jobs 2 test-packages test-local test-vms test-virtual test-others

# How the names of each job's end-to-end tests begin. test-others takes the rest.
LOCAL_TESTS := Local
VM_TESTS := VSphere|Nutanix
VIRTUAL_TESTS := Virtual

# A cluster test waits for about half of its time, so two of these run at once. The longest start first.
test-packages:
	$(GO_TEST) -timeout $(TIMEOUT) $$(go list ./... | grep -v /test/e2e)

test-local:
	$(GO_TEST) -timeout $(TIMEOUT) -run '^Test$(LOCAL_TESTS)' ./test/e2e

test-vms:
	$(GO_TEST) -timeout $(TIMEOUT) -run '^Test($(VM_TESTS))' ./test/e2e

test-others:
	$(GO_TEST) -timeout $(TIMEOUT) -skip '^Test($(LOCAL_TESTS)|$(VM_TESTS)|$(VIRTUAL_TESTS))' ./test/e2e

test-virtual:
	$(GO_TEST) -timeout $(TIMEOUT) -run '^Test$(VIRTUAL_TESTS)' ./test/e2e

test-full: test-deps ## Also run the long matrices. RUN=REGEXP picks tests.
ifdef RUN
	SLIPWAY_TEST_FULL=1 $(GO_TEST) -timeout 4h -v -run '$(value RUN)' ./...
else
	SLIPWAY_TEST_FULL=1 $(MAKE) --no-print-directory test TIMEOUT=4h
endif

conformance: ## Run the drivers' conformance suite on the real vSphere or Nutanix that FILE names. It makes VMs there.
	$(if $(FILE),,$(error give a cluster's file: make conformance FILE=cluster.yaml))
	$(GO_TEST) -timeout 4h -v ./test/hardware -cluster "$$(realpath -- "$$FILE")"

bench: test-deps ## Measure Slipway beside kind, into bin/bench.json. ONLY=NAME,... picks rows, and RUNS=N their runs. Needs root.
	go build -o bin/bench ./test/bench
	bin/bench -only '$(ONLY)' $(if $(RUNS),-runs '$(RUNS)')

bench-fleet: deps ## Compare one manager at 100 and 1,000 simulated machines. It takes FLAGS. Needs root.
	go run ./test/scale $(FLAGS)

lab: deps build ## Run a simulated vSphere and Nutanix until Ctrl-C. Needs root.
	go build -o bin/lab ./test/lab/cmd/lab
	bin/lab

flux-images: ## Build the images of Flux's source and kustomize controllers, into bin/flux-images.tar.
	go run ./hack/fluximages bin/flux-images.tar

release: ## Build the commit's archives, checksums and bills of materials, into dist/. It takes VERSION and PLATFORMS.
	go run ./hack/release -version '$(VERSION)' -platforms '$(PLATFORMS)'

# A cache that checkouts share names another's files, and if those are gone, so are their nolint comments.
lint: export GOLANGCI_LINT_CACHE ?= $(CURDIR)/bin/lint-cache
lint: ## Run go vet and golangci-lint.
	go vet ./...
	golangci-lint run ./...

generate: ## Rewrite the deep-copy code, CRDs, JSON Schema and field reference.
	hack/generate.sh

deps: ## Install what building a bundle needs, where there is apt.
	@hack/install-deps.sh

test-deps: deps ## Also install what the tests' own Docker engine needs.
	@hack/install-deps.sh runc iptables
