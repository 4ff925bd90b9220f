LINT_VERSION := v2.15.0
LINT := .tools/bin/golangci-lint
BIOME_VERSION := 2.6.9
TSC_VERSION := 7.0.2
WEB_LINT := .tools/web/installed-$(BIOME_VERSION)-$(TSC_VERSION)
AGENTS := .tools/agents/installed
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

.PHONY: build demo test lint lint-web soak bench fixtures need-tmux need-luacheck need-test-programs

build:
	CGO_ENABLED=0 go build -ldflags '-X main.release=$(VERSION)' -o bin/crux ./cmd/crux

demo: need-tmux build
	bin/crux demo

# The packages that start real agents go one at a time.
TEST := go test -race -count=1 -parallel 4 -timeout 18m
test: need-tmux need-test-programs $(AGENTS) lint
	$(TEST) -p 2 $$(go list ./... | grep -v /e2e)
	$(TEST) -p 1 ./e2e/...

lint: need-luacheck lint-web $(LINT)-$(LINT_VERSION)
	$(LINT) run ./...
	GOOS=darwin go vet ./cmd/...
	luacheck --quiet agents
	@if command -v lua-language-server >/dev/null; then \
		lua-language-server --check agents --logpath '$(CURDIR)/.tools/lua-log' --metapath '$(CURDIR)/.tools/lua-meta'; \
	else echo 'not checking the types in agents/: install lua-language-server for that' >&2; fi

lint-web: $(WEB_LINT)
	.tools/web/node_modules/.bin/biome check --error-on-warnings
	.tools/web/node_modules/.bin/tsc -p internal/web/jsconfig.json

# The whole-program tests at greater length; the conformance suite without
# hooks and as an ordinary user, whom root plays as nobody, who must be able to read
# this folder; and the property tests at length,
# from new seeds.
SOAK := -count=1 -parallel 2 -timeout 60m
soak: need-tmux need-test-programs $(AGENTS)
	go test ./e2e $(SOAK) -thorough -connectors -row 100
	go test ./e2e $(SOAK) -run TestConformance -hooks=false
	go test ./e2e $(SOAK) -run TestConformance -ordinary
	go test ./e2e $(SOAK) -run TestRealAgentsTraffic -plain
	go test ./internal/router ./internal/configedit $(SOAK) -run 'Property|ChangesNothing' -rapid.seed 0 -rapid.checks 2000

bench: need-tmux
	go test -run '^$$' -bench . -benchtime 1x ./e2e

# Captures the adapters' screens anew from the pinned agents.
fixtures: need-tmux $(AGENTS)
	go run ./e2e/capture

$(LINT)-$(LINT_VERSION):
	GOBIN='$(CURDIR)/.tools/bin' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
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
