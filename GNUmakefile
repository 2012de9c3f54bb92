VERSION ?= 0.2.0
# FROM=COMMIT picks the release that tests upgrade from, which is built from the git history. This one is 0.1.0.
FROM ?= fd996e2
PREFIX ?= $(HOME)/.local
PLATFORMS ?= linux/amd64 linux/arm64 linux/arm darwin/amd64 darwin/arm64 windows/amd64

# Everything is compiled with the same flags, so that one compilation in Go's cache serves
# all targets. Only the race detector needs cgo. Without gRPC's debug pages, which use
# text/template, the linker can drop unused methods: that takes 3 MiB off the agent.
export CGO_ENABLED = 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -tags=grpcnotrace

.PHONY: build install dist test unit acceptance earlier-release upgrade-test vm-test chaos simulate demo bench lint docs clean

build:
	go build -ldflags '-X main.version=$(VERSION)' -o bin/ . ./agent/cmd/rh-agent

install:
	scripts/install '$(VERSION)' '$(PREFIX)'

# PLATFORMS='OS/ARCH ...' picks what is built, and MAINTAINER=TEXT is named in the packages.
dist:
	scripts/dist '$(VERSION)' $(PLATFORMS)

test: unit acceptance

# Without TF_ACC, the acceptance tests skip themselves.
unit:
	TF_ACC= CGO_ENABLED=1 go test -race -timeout 10m ./...
	go test -run TheCostOf ./agent/internal/server

# TERRAFORM=PROGRAM picks the Terraform or OpenTofu, RUN=PATTERN picks tests, and SKIP=PATTERN
# leaves some out. SHORT=1 runs only those that depend on the version of Terraform,
# and without the race detector.
acceptance:
	terraform=$$(scripts/terraform-path) && TF_ACC=1 TF_ACC_TERRAFORM_PATH=$$terraform \
		$(if $(SHORT),go test -short,CGO_ENABLED=1 go test -race) -count=1 -timeout 40m -parallel 8 -run '$(RUN)' -skip '$(SKIP)' ./internal/e2e

earlier-release:
	rm -rf bin/earlier && mkdir -p bin/earlier/source
	git archive -o bin/earlier/source.tar $(FROM) && tar -xf bin/earlier/source.tar -C bin/earlier/source
	go build -C bin/earlier/source -buildvcs=false -o .. . ./agent/cmd/rh-agent
	rm -rf bin/earlier/source bin/earlier/source.tar

upgrade-test: earlier-release
	RH_EARLIER_RELEASE='$(CURDIR)/bin/earlier' $(MAKE) acceptance RUN=EarlierRelease

# RUN=PATTERN picks tests, and BOOTS=v1 or BOOTS=v2 boots the guest only once, with that version of
# cgroups. Its image is kept in .tools, or with TOOLS=DIR in a folder that checkouts share.
vm-test: export RUN := $(value RUN)
vm-test:
	scripts/vm-test '$(VERSION)' '$(FROM)' $(or $(BOOTS),v2 v1)

# FAULTS=N and SEED=N pick the campaign.
chaos:
	terraform=$$(scripts/terraform-path) && TF_ACC=1 TF_ACC_TERRAFORM_PATH=$$terraform \
		RH_CHAOS_FAULTS=$(or $(FAULTS),500) RH_CHAOS_SEED=$(SEED) \
		go test -count=1 -timeout 0 -parallel 8 -v -run '^TestChaos$$' ./internal/e2e

# SEED=N is that of the first run, and RUNS=N their number. RUNS=1 prints the transcript.
simulate:
	go run ./agent/internal/sim/simulate $(if $(SEED),-seed $(SEED)) -runs $(or $(RUNS),2000)

demo: build
	scripts/demo

# ONLY=PART runs one of the parts that internal/bench/main.go lists. Some run only so, as the soaks
# do, for SOAK=DURATION. NOMAD=PROGRAM picks the Nomad to compare with, and NOMAD=none leaves
# it out. All is fetched beforehand, as the parts have no network.
bench: build $(if $(filter-out plan largest-node,$(ONLY)),,earlier-release)
	go mod download
	go build -o bin/null/terraform-provider-rh ./internal/bench/nullprovider
	nomad=$(if $(filter-out supervision,$(ONLY)),,$$(scripts/nomad-path)) && \
		terraform=$(if $(filter-out plan destroy lifecycle largest-node limits,$(ONLY)),,$$(scripts/terraform-path)) && \
		go run ./internal/bench -only '$(ONLY)' -nomad "$$nomad" -terraform "$$terraform" $(if $(SOAK),-soak $(SOAK)) \
			$(if $(PUZZLES),-puzzles $(PUZZLES)) $(if $(PUZZLE_SEED),-seed $(PUZZLE_SEED))

lint:
	go vet ./...
	golangci-lint run ./...

docs:
	scripts/generate-docs

clean:
	rm -rf bin dist .tools
