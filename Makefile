LINT_VERSION := v2.12.2
LINT := .tools/bin/golangci-lint
BIOME_VERSION := 2.6.9
TSC_VERSION := 7.0.2
WEB_LINT := .tools/web/installed-$(BIOME_VERSION)-$(TSC_VERSION)
AGENTS := .tools/agents/installed
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

.PHONY: build install dist demo quick test lint lint-web soak fuzz thorough bench fixtures need-tmux need-luacheck need-test-programs

# A static program, with no path of this machine in it.
COMPILE := CGO_ENABLED=0 go build -trimpath
BUILD := $(COMPILE) -ldflags "-s -w -X main.release=$(VERSION)"
build:
	$(BUILD) -o bin/crux ./cmd/crux

PREFIX ?= $(HOME)/.local
install: build
	packaging/lay-out.sh '$(DESTDIR)$(PREFIX:~/%=$(HOME)/%)'

PACKAGES := linux_amd64.tar.gz linux_arm64.tar.gz darwin_amd64.tar.gz darwin_arm64.tar.gz linux_amd64.deb linux_arm64.deb
dist: build
	VERSION='$(VERSION)' BUILD='$(BUILD)' packaging/dist.sh $(PACKAGES)

demo: need-tmux build
	bin/crux demo

# The race detector otherwise sleeps for a second as each program ends.
export GORACE := atexit_sleep_ms=0

# The rules: every test that is behind no build tag. `e2e` adds the whole-program
# tests and other slow ones, and `agents` with it those that start real agents.
quick: need-tmux
	go test -vet=off ./...

# Gemini CLI and OpenCode take many seconds of a core to start, so `make thorough` alone
# runs the scenes that start them most often. The linter has run vet.
SLOWEST := TestGeminiSessionsOutliveATeammatesStart|TestOpenCodePairUnderTheUsersConfig|TestConformance/(gemini|opencode)/(resume|elevated|autonomous)
TEST := go test -tags e2e,agents -race -vet=off -count=1 -parallel 4 -timeout 30m
# The packages that start real agents go one at a time.
test: need-tmux need-test-programs $(AGENTS) lint
	$(TEST) -p 2 $$(go list ./... | grep -v /e2e)
	$(TEST) -p 1 -skip '$(SLOWEST)' ./e2e/...

lint: need-luacheck lint-web $(LINT)-$(LINT_VERSION)
	$(LINT) run ./...
	GOOS=darwin go vet ./internal/proc
	luacheck --quiet agents
	@if command -v lua-language-server >/dev/null; then \
		lua-language-server --check agents --logpath '$(CURDIR)/.tools/lua-log' --metapath '$(CURDIR)/.tools/lua-meta'; \
	else echo 'not checking the types in agents/: install lua-language-server for that' >&2; fi

lint-web: $(WEB_LINT)
	.tools/web/node_modules/.bin/biome check --error-on-warnings
	.tools/web/node_modules/.bin/tsc -p internal/web/jsconfig.json

# 10,000 messages under faults. SEED=0 draws a new seed, which the test prints.
SEED ?= 0
SOAK := -tags e2e,agents -count=1 -parallel 2 -timeout 60m
soak: need-tmux need-test-programs
	go test ./e2e $(SOAK) -v -run 'TestSoak$$' -messages 10000 -seed $(SEED)

# The whole-program tests at greater length; the conformance suite without
# hooks and as an ordinary user, whom root plays as nobody, who must be able to read
# this folder; and the property tests at length, from new seeds.
thorough: need-tmux need-test-programs $(AGENTS)
	go test ./e2e $(SOAK) -thorough -connectors -row 100
	go test ./e2e $(SOAK) -run TestConformance -hooks=false
	go test ./e2e $(SOAK) -run TestConformance -ordinary
	go test ./e2e $(SOAK) -run TestRealAgentsTraffic -plain
	go test ./internal/router ./internal/configedit $(SOAK) -run 'Property|ChangesNothing' -rapid.seed 0 -rapid.checks 2000

# Every fuzz target, or those that match FUZZ, for FUZZTIME each. A failing input
# is saved in the package's testdata/fuzz, where `make test` finds it. A bare "context
# deadline exceeded" as the time ends is a race in Go 1.26's fuzzer, and no finding.
FUZZ ?= .
FUZZTIME ?= 15s
fuzz:
	@grep -Ho '^func Fuzz[A-Za-z]*' $$(find cmd internal pkg plugins -name fuzz_test.go) | grep -E '$(FUZZ)' | \
	while IFS=' ' read -r file target; do \
		echo "$${file%/*} $$target"; \
		out=$$(go test "./$${file%/*}" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s </dev/null 2>&1) || \
			printf '%s\n' "$$out" | grep -qx '    context deadline exceeded' || { printf '%s\n' "$$out"; exit 1; }; \
		printf '%s\n' "$$out" | grep '^fuzz: ' | tail -n 1; \
	done

bench: need-tmux
	go test -tags e2e,agents -run '^$$' -bench . -benchtime 1x -timeout 60m ./e2e

# Captures the adapters' screens anew from the pinned agents.
fixtures: need-tmux $(AGENTS)
	go run ./e2e/capture

# Building the linter takes minutes, so conda-forge's build comes first.
$(LINT)-$(LINT_VERSION):
	if command -v micromamba >/dev/null; then \
		micromamba create -qy -p '$(CURDIR)/.tools/lint' -c conda-forge golangci-lint=$(LINT_VERSION:v%=%) && \
		mkdir -p $(@D) && ln -sf ../lint/bin/golangci-lint $(LINT); \
	else GOBIN='$(CURDIR)/.tools/bin' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION); fi
	touch $@

$(WEB_LINT):
	@command -v npm >/dev/null || { \
		echo 'linting the web page needs Node.js and npm: sudo apt install nodejs npm, or brew install node' >&2; exit 1; }
	npm install --prefix $(@D) --no-audit --no-fund --no-package-lock @biomejs/biome@$(BIOME_VERSION) typescript@$(TSC_VERSION)
	touch $@

$(AGENTS): e2e/realagent/package.json
	mkdir -p $(@D)
	cp $< $(@D)/package.json
	cd $(@D) && npm install --no-audit --no-fund --no-package-lock
	touch $@

need-tmux:
	@command -v tmux >/dev/null || { \
		echo 'crux needs tmux 3.2 or later: sudo apt install tmux, sudo dnf install tmux, or brew install tmux' >&2; exit 1; }

need-luacheck:
	@command -v luacheck >/dev/null || { \
		echo 'the linter needs luacheck: sudo apt install lua-check, or brew install luacheck' >&2; exit 1; }

need-test-programs:
	@for program in cc ps python3 sqlite3 chromium node npm; do command -v $$program >/dev/null || { \
		echo "the tests need $$program: on Debian, sudo apt install gcc procps python3 sqlite3 chromium nodejs npm" >&2; exit 1; }; done
