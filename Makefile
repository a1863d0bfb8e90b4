VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build test test-integration lint

build:
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o bin/duckflow ./cmd/duckflow

test:
	go test -race ./...

# Needs the servers and the browser that .ci/run installs.
test-integration:
	go test -race -tags integration -run Integration ./...

lint:
	$(GOLANGCI_LINT) run --build-tags integration
