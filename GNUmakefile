VERSION ?= 0.1.0

.PHONY: build test unit acceptance demo bench lint docs clean

build:
	CGO_ENABLED=0 go build -ldflags '-X main.version=$(VERSION)' -o bin/ . ./agent/cmd/rh-agent

test: unit acceptance

# Without TF_ACC, the acceptance tests skip themselves.
unit:
	TF_ACC= go test -race -timeout 5m ./...

# TERRAFORM=PROGRAM picks the Terraform or OpenTofu, and RUN=PATTERN the tests.
acceptance:
	terraform=$$(scripts/terraform-path) && TF_ACC=1 TF_ACC_TERRAFORM_PATH=$$terraform \
		go test -race -count=1 -timeout 40m -parallel 4 -run '$(RUN)' ./internal/e2e

demo: build
	scripts/demo

# NOMAD=PROGRAM picks the Nomad to compare with; NOMAD=none leaves it out.
bench: build
	nomad=$$(scripts/nomad-path) && go run ./internal/bench -nomad "$$nomad"

lint:
	go vet ./...
	golangci-lint run ./...

docs: build
	scripts/generate-docs

clean:
	rm -rf bin .tools
