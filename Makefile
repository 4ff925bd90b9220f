LINT_VERSION := v2.12.2
LINT := .tools/bin/golangci-lint
BIOME_VERSION := 2.6.9
TSC_VERSION := 7.0.2
WEB_LINT := .tools/web/installed-$(BIOME_VERSION)-$(TSC_VERSION)
LUA_VERSION := 3.17.1
LUA_LINT := .tools/lua-$(LUA_VERSION)
LINTERS := $(LINT)-$(LINT_VERSION) $(WEB_LINT) $(LUA_LINT)
NPM_FLAGS := --no-audit --no-fund --no-package-lock
AGENTS := .tools/agents/installed
# What the tests' own projects are built with.
PNPM_VERSION := 10.34.5
HUSKY_VERSION := 9.1.7
PROJECT_TOOLS := .tools/projects/installed-$(PNPM_VERSION)-$(HUSKY_VERSION)
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

MAKEFLAGS += --no-print-directory
.PHONY: build install dist demo quick test newest lint lint-web soak fuzz thorough bench fixtures
.PHONY: go-test lint-nicely precompile tools need-run need-lint need-test

# A static program, with no path of this machine and no debugging data in it. The linter and the tests have
# the same settings, so each package is compiled twice in all: with the race detector and without.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS 2>/dev/null) -trimpath -gcflags=all=-dwarf=false
BUILD := go build -ldflags "-s -w -X main.release=$(VERSION)"
build:
	$(BUILD) -o bin/crux ./cmd/crux

PREFIX ?= $(HOME)/.local
install: build
	packaging/lay-out.sh '$(DESTDIR)$(PREFIX:~/%=$(HOME)/%)'

PACKAGES := linux_amd64.tar.gz linux_arm64.tar.gz darwin_amd64.tar.gz darwin_arm64.tar.gz linux_amd64.deb linux_arm64.deb
dist: build
	VERSION='$(VERSION)' BUILD='$(BUILD)' packaging/dist.sh $(PACKAGES)

demo: need-run
	$(MAKE) build
	bin/crux demo

# The rules: every test that is behind no build tag. The tag e2e adds the whole-program
# tests and other slow ones, and agents, with it, those that start real agents.
quick: need-run
	go test -vet=off ./...

# The compiler takes 40% less time for collecting less garbage. The tests do not get this.
LESS_GC := GOGC=400 GOMEMLIMIT=3GiB

# Go compiles while the tools download, and the linters take what time the tests leave.
# A person is asked before that, so that a no need not wait for the compiler.
test:
	@[ ! -t 0 ] || $(MAKE) need-test
	$(LESS_GC) $(MAKE) -j2 tools precompile
	$(LESS_GC) $(MAKE) -j2 go-test lint-nicely

tools: need-test
	$(MAKE) $(LINTERS) $(AGENTS) $(PROJECT_TOOLS)

# SQLite is translated C, in which the pointer checks that come with -race take most of the time.
RACE := CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go
RACE_FLAGS := -tags e2e,agents -race '-gcflags=modernc.org/...=-d=checkptr=0 -dwarf=false'

# Whatever fails here fails again later, with its message.
precompile:
	@go list -tags e2e,agents -export ./... >/dev/null 2>&1; $(RACE) list $(RACE_FLAGS) -export ./... >/dev/null 2>&1; true

# Gemini CLI and OpenCode take many seconds of a core to start, so `make thorough` alone
# runs those of their scenes that Claude Code and Codex also play, or that start them most often.
SLOWEST := TestGeminiSessionsOutliveATeammatesStart|TestOpenCodePairUnderTheUsersConfig
SLOWEST := $(SLOWEST)|TestConformance/(gemini|opencode)/(resume|elevated|autonomous|person)
SLOWEST := $(SLOWEST)|TestConformance/(gemini|opencode)/errors|TestConformance/opencode/tools|TestLeadTeam/(gemini|opencode)
SLOWEST := $(SLOWEST)|TestGeminiDeclinesAConversationThatIsTooLong|TestAConnectorDoesNoMoreUnaskedThanItsAdapter
# So it is with these, which repeat a long trial with another agent, network or toolchain.
SLOWEST := $(SLOWEST)|TestLeadTeam/codex|TestNodesOnACluster|TestNodesInNamespaces|TestShapes/python
# These start no goroutine, so the race detector would only make them slower to link and to run.
SEQUENTIAL := $(addprefix crux/internal/,connector/catalog connector/jsonline connector/recon fileutil/jsonc fileutil/nesting pluginloader project)
SEQUENTIAL += $(addprefix crux/internal/,redact router runner/permit setup/demo task/gatelog usage)
SEQUENTIAL += $(addprefix crux/,generic pkg/types plugins plugins/claude plugins/codex plugins/opencode plugins/screen scripts)
CONCURRENT = $(filter-out crux/e2e $(SEQUENTIAL),$(shell go list -e -tags e2e,agents ./...))
# The linter runs vet.
TEST_FLAGS := -exec 'env -u GOGC -u GOMEMLIMIT' -vet=off -count=1 -timeout 30m
TEST := $(RACE) test $(RACE_FLAGS) $(TEST_FLAGS)
# A team waits for much of its time, so six at once keep two cores busy.
go-test:
	go test -tags e2e,agents $(TEST_FLAGS) $(SEQUENTIAL)
	$(TEST) -p 3 -parallel 4 $(CONCURRENT)
	$(TEST) -parallel 6 -skip '$(SLOWEST)' ./e2e

# What npm serves today, in place of the pinned versions.
NEWEST := .tools/newest
NEWEST_PACKAGES := @anthropic-ai/claude-code @openai/codex @google/gemini-cli opencode-ai \
	@agentclientprotocol/claude-agent-acp @agentclientprotocol/codex-acp
NEWEST_TESTS := TestConformance|TestLeadTeam|TestACPBridges|TestClaudeUsageLimit|TestClaudeWorksInTheBackground|TestRealConnector
# The newest ACP bridges need Node.js 22.
HAS_NODE := node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)'
newest: export PATH := $(CURDIR)/.tools/node/bin:$(PATH)
newest: need-test
	@$(HAS_NODE) || micromamba create -qy -p '$(CURDIR)/.tools/node' -c conda-forge nodejs=22 || { \
		echo 'The newest agents need Node.js 22 or later. Install it from https://nodejs.org, and run make again.' >&2; exit 1; }
	mkdir -p $(NEWEST)
	cd $(NEWEST) && npm install --prefix . $(NPM_FLAGS) --prefer-online $(NEWEST_PACKAGES:%=%@latest)
	cd $(NEWEST) && npm list --depth 0
	CRUX_TEST_AGENTS=$(notdir $(NEWEST)) go test -tags e2e,agents -count=1 -timeout 30m -parallel 4 -run '$(NEWEST_TESTS)' ./e2e
	if command -v micromamba >/dev/null; then micromamba create -qy -p '$(CURDIR)/.tools/git' -c conda-forge git; fi
	PATH="$(CURDIR)/.tools/git/bin:$$PATH" sh -c 'git --version && go test -tags e2e -count=1 ./internal/task/worktree ./internal/task'

lint-nicely:
	nice $(MAKE) lint

# Two checkouts of the same code have the same keys in the linter's cache, but its findings name files by
# their whole paths. With one cache for both, it would look for //nolint in the other, which may be gone.
lint: export GOLANGCI_LINT_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/crux-lint$(CURDIR)
lint: need-lint $(LINTERS) lint-web
	$(LINT) run ./...
	GOOS=darwin go vet ./internal/proc
	luacheck --quiet agents
	@PATH="$$PATH:$(CURDIR)/.tools/lua/bin"; if command -v lua-language-server >/dev/null; then \
		lua-language-server --check agents --logpath '$(CURDIR)/.tools/lua-log' --metapath '$(CURDIR)/.tools/lua-meta'; \
	else echo 'not checking the types in agents/: install lua-language-server for that' >&2; fi

lint-web: $(WEB_LINT)
	.tools/web/node_modules/.bin/biome check --error-on-warnings
	.tools/web/node_modules/.bin/tsc -p internal/ui/web/jsconfig.json

# 10,000 messages under faults. SEED=0 draws a new seed, which the test prints.
SEED ?= 0
SOAK := -tags e2e,agents -count=1 -parallel 2 -timeout 60m
soak: need-test
	go test ./e2e $(SOAK) -v -run 'TestSoak$$' -messages 10000 -seed $(SEED)

# The whole-program tests at greater length; the conformance suite without
# hooks and as an ordinary user, whom root plays as nobody, who must be able to read
# this folder; and the property tests at length, from new seeds.
thorough: need-test $(AGENTS) $(PROJECT_TOOLS)
	go test ./e2e $(SOAK) -thorough -connectors -row 100
	go test ./e2e $(SOAK) -run TestConformance -hooks=false
	go test ./e2e $(SOAK) -run TestConformance -ordinary
	go test ./e2e $(SOAK) -run TestRealAgentsTraffic -plain
	go test ./agents $(SOAK) -thorough
	go test ./internal/task $(SOAK) -run TestOnlyCheckedWorkLands -seeds 200
	go test ./internal/router ./internal/connector/configedit $(SOAK) -run 'Property|ChangesNothing' -rapid.seed 0 -rapid.checks 2000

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

bench: need-test $(AGENTS)
	go test -tags e2e,agents -run '^$$' -bench . -benchtime 1x -timeout 60m ./e2e

# Captures the adapters' screens anew from the pinned agents.
fixtures: need-test $(AGENTS)
	go run ./e2e/capture

# Building the linter takes minutes, so conda-forge's build comes first.
$(LINT)-$(LINT_VERSION):
	if command -v micromamba >/dev/null; then \
		micromamba create -qy -p '$(CURDIR)/.tools/lint' -c conda-forge golangci-lint=$(LINT_VERSION:v%=%) && \
		mkdir -p $(@D) && ln -sf ../lint/bin/golangci-lint $(LINT); \
	else GOBIN='$(CURDIR)/.tools/bin' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION); fi
	touch $@

$(WEB_LINT): | need-lint
	npm install --prefix $(@D) $(NPM_FLAGS) @biomejs/biome@$(BIOME_VERSION) typescript@$(TSC_VERSION)
	touch $@

# Debian has no lua-language-server.
$(LUA_LINT):
	mkdir -p $(@D)
	if command -v micromamba >/dev/null && ! command -v lua-language-server >/dev/null; then \
		micromamba create -qy -p '$(CURDIR)/.tools/lua' -c conda-forge lua-language-server=$(LUA_VERSION) && touch $@; fi

$(AGENTS): e2e/realagent/package.json | need-test
	mkdir -p $(@D)
	cp $< $(@D)/package.json
	cd $(@D) && npm install $(NPM_FLAGS)
	touch $@

$(PROJECT_TOOLS): | need-test
	npm install --prefix $(@D) $(NPM_FLAGS) pnpm@$(PNPM_VERSION) husky@$(HUSKY_VERSION)
	touch $@

need-run:
	@scripts/setup.sh run
need-lint:
	@scripts/setup.sh run lint
need-test:
	@scripts/setup.sh run lint test
