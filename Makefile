VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# The linter runs vet; here it would also go through every dependency.
GO_TEST = go test -vet=off

WORKSPACE ?= .workspace

.PHONY: build conformance editor run test-browser test-npm test test-integration lint

# TAGS=small leaves out Iceberg and Trino.
build: editor
	go build -tags '$(TAGS)' -ldflags '-s -w -X main.version=$(VERSION)' -o bin/duckflow ./cmd/duckflow

# Packs Node-RED's editor and examples/ for the binary to embed.
editor: editor/node_modules/.package-lock.json
	go run ./editor/pack

editor/node_modules/.package-lock.json: editor/package-lock.json
	cd editor && npm ci

node_modules/.package-lock.json: package-lock.json
	npm ci

# Opens a copy of flows/, which keeps your edits until you delete it.
run: build
	test -d $(WORKSPACE) || cp -R flows $(WORKSPACE)
	cd $(WORKSPACE) && '$(CURDIR)/bin/duckflow' serve --userDir . $(ARGS)

test:
	$(GO_TEST) -race ./...

# Needs the servers and the browser that .ci/run installs.
test-integration: node_modules/.package-lock.json
	$(GO_TEST) -race -tags integration -run Integration $$(git grep -l --untracked '^func Test.*Integration' -- '*_test.go' | sed 's|^|./|; s|/[^/]*$$||' | uniq)

# Kills, starves and overloads the binary. Needs Linux, and root for the full disk.
# FAULTS=full is the long form, SEED varies it, and ONLY selects trials by name.
.PHONY: test-faults
test-faults: build
	$(GO_TEST) -tags faults -count=1 -timeout 90m -run '$(ONLY)' -v ./test/faults

# Installs Trino, pyiceberg, SeaweedFS and a Hive metastore in LAKE with micromamba, unless they are there.
.PHONY: test-lake
test-lake: export LAKE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/duckflow/lake
test-lake: build
	test/lake/install "$$LAKE"
	$(GO_TEST) -tags integration -count=1 -timeout 20m -v ./test/lake

# Needs Chromium; CHROMIUM names it if it is not on the PATH.
test-browser: build node_modules/.package-lock.json
	node --test --test-concurrency=1 editor/test/*.test.mjs

# Runs real npm packages in the Node.js host, and their dashboards in Chromium.
test-npm: build node_modules/.package-lock.json test/npm/node_modules/.package-lock.json
	node --test --test-concurrency=1 test/npm/*.test.mjs

test/npm/node_modules/.package-lock.json: test/npm/package-lock.json
	cd test/npm && npm ci

lint: node_modules/.package-lock.json bench/node_modules/.package-lock.json
	npx eslint .
	npx tsc
	$(GOLANGCI_LINT) run --build-tags integration,faults

# Replays cases recorded from Node-RED; ONLY selects them by name. Needs Node.js.
conformance: build
	test/conformance/run bin/duckflow '$(ONLY)'

# Needs Node.js 22.9 or later, for Node-RED 5. ONLY is a pattern for workloads' names.
.PHONY: bench
bench: build bench/node_modules/.package-lock.json test/npm/node_modules/.package-lock.json
	node bench/run.mjs '$(ONLY)'

bench/node_modules/.package-lock.json: bench/package-lock.json
	cd bench && npm ci

# Runs each fuzz target for FUZZTIME. ONLY is a pattern for their names. What fails is saved in testdata/fuzz, as a test.
# Only our own code is instrumented: go test -fuzz would rebuild every dependency, and chase coverage there.
FUZZTIME ?= 20s
.PHONY: fuzz
fuzz:
	@git grep --untracked -oE '^func Fuzz\w+' -- '*_test.go' | sed 's/:func / /' | grep -E ' .*$(ONLY)' | { status=0; \
	while read -r file target; do \
		echo "$$file: $$target"; \
		nice go test -c -o bin/fuzz.test -vet=off -gcflags='duckflow/...=-d=libfuzzer' "./$${file%/*}" && (cd "$${file%/*}" && \
		nice $(CURDIR)/bin/fuzz.test -test.run '^$$' -test.fuzz "^$$target\$$" -test.fuzztime $(FUZZTIME) -test.fuzzminimizetime 5s \
			-test.parallel 1 -test.fuzzcachedir "$(CURDIR)/bin/fuzz/$${file%/*}" </dev/null) || status=1; \
	done; exit $$status; }

PREFIX ?= $(HOME)/.local
.PHONY: install dist test-install
install: build
	mkdir -p $(DESTDIR)$(PREFIX)/bin $(DESTDIR)$(PREFIX)/share/bash-completion/completions
	install bin/duckflow $(DESTDIR)$(PREFIX)/bin/
	bin/duckflow completion bash >$(DESTDIR)$(PREFIX)/share/bash-completion/completions/duckflow

# Needs dpkg-deb, and Debian's g++-aarch64-linux-gnu or g++-x86-64-linux-gnu for the other architecture.
ARCHITECTURES ?= amd64 arm64
dist: editor
	packaging/dist $(VERSION) $(ARCHITECTURES)

# Needs qemu-user for the other architecture.
test-install: dist
	test/install/run
