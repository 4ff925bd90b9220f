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
# Tools that the sample projects of the tests are built with.
PNPM_VERSION := 10.34.5
HUSKY_VERSION := 9.1.7
PROJECT_TOOLS := .tools/projects/installed-$(PNPM_VERSION)-$(HUSKY_VERSION)
GITEA_VERSION := 1.25.5
GITEA := .tools/gitea-$(GITEA_VERSION)
# GitHub's descriptions of its APIs, against which its client and its mock are checked.
GITHUB_REST_VERSION := 23.0.2
GITHUB_GRAPHQL_VERSION := 15.26.1
GITHUB_API := .tools/github-api/installed-$(GITHUB_REST_VERSION)-$(GITHUB_GRAPHQL_VERSION)
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

MAKEFLAGS += --no-print-directory
.PHONY: build install dist demo quick test newest lint lint-web soak fuzz thorough bench fixtures
.PHONY: go-test lint-nicely precompile tools need-run need-lint need-test

# crux is a static program, with no paths of this machine and no debugging data. The linter and the tests use
# the same flags, so each package is compiled only twice: with the race detector and without.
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

# The unit tests: every test that has no build tag. The tag e2e adds the whole-program tests
# and other slow ones. The tags e2e,agents also add those that start real agents.
quick: need-run
	go test -vet=off ./...

# With less garbage collection, the compiler takes 40% less time. TEST_FLAGS unsets this for the tests themselves.
LESS_GC := GOGC=400 GOMEMLIMIT=3GiB

# Go compiles while the tools download, and the linters run at low priority beside the tests.
# At a terminal, the question whether to install missing programs comes first, before any compiling.
test:
	@[ ! -t 0 ] || $(MAKE) need-test
	$(LESS_GC) $(MAKE) -j2 tools precompile
	$(LESS_GC) $(MAKE) -j2 go-test lint-nicely

tools: need-test
	$(MAKE) $(LINTERS) $(AGENTS) $(PROJECT_TOOLS) $(GITEA) $(GITHUB_API)

# SQLite is translated C, in which the pointer checks that come with -race take most of the time.
RACE := CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go
RACE_FLAGS := -tags e2e,agents -race '-gcflags=modernc.org/...=-d=checkptr=0 -dwarf=false'

# Errors are ignored here, since the step that needs the package reports them.
precompile:
	@go list -tags e2e,agents -export ./... >/dev/null 2>&1; $(RACE) list $(RACE_FLAGS) -export ./... >/dev/null 2>&1; true

# Only `make thorough` runs the tests in SLOWEST. Gemini CLI and OpenCode take many seconds of CPU to start,
# so these are their tests that also run with Claude Code and Codex, or that start an agent many times.
SLOWEST := TestGeminiSessionsOutliveATeammatesStart|TestOpenCodePairUnderTheUsersConfig
SLOWEST := $(SLOWEST)|TestConformance/(gemini|opencode)/(resume|elevated|autonomous|person)
SLOWEST := $(SLOWEST)|TestConformance/(gemini|opencode)/errors|TestConformance/opencode/tools|TestLeadTeam/(gemini|opencode)
SLOWEST := $(SLOWEST)|TestGeminiDeclinesAConversationThatIsTooLong|TestAConnectorDoesNoMoreUnaskedThanItsAdapter
SLOWEST := $(SLOWEST)|TestGeminiInAWorktree|TestOpenCodeInAWorktree|TestRealConnectorKeepsAConversationThatReconFinds/opencode
SLOWEST := $(SLOWEST)|TestConformance/(codex|gemini|opencode)/explorer|TestAnAgentThatIgnoresItsSandboxIsRefused/(gemini|opencode)
SLOWEST := $(SLOWEST)|TestARealNight/^(codex|gemini|opencode)|TestConformance/(gemini|opencode)/sandbox
# These repeat a long test with another agent, network or toolchain.
SLOWEST := $(SLOWEST)|TestLeadTeam/codex|TestNodesOnACluster|TestNodesInNamespaces|TestShapes/python
SLOWEST := $(SLOWEST)|TestShapes/go|TestConformance/gemini/tools|TestTaskOutlivesKillsAtAnyMoment
# These build crux again.
SLOWEST := $(SLOWEST)|TestNineMethodsAndOneLineMakeAnAdapter|TestInstall$$
# These are trials at the largest sizes, or of many kinds of page.
SLOWEST := $(SLOWEST)|TestAReplyOf50MB|TestAPlanOfThousands|TestClaudeLargestMessageAndRawCommands|TestBrowserAttachesToPagesOfManyKinds
# These wait out slow links and back-offs.
SLOWEST := $(SLOWEST)|TestASlowLinkOnLoopback|TestASlowLinkToACluster|TestASlowTransferOutlastsKills|TestScriptsAndCommitsCrossASlowLink
SLOWEST := $(SLOWEST)|TestACrashLoopOfTheSupervisorEndsVisibly|TestATaskOutlastsASetupThatFailsEverywhere|TestWhatTheUserTakesOutOfARedBaseStaysOut
# These try one remedy, or a rehearsal, with real agents.
SLOWEST := $(SLOWEST)|TestARehearsalWithRealAgents|TestARehearsalRespectsABudgetAndTheUsersSettingsForGemini
SLOWEST := $(SLOWEST)|TestARealAgentsServersEndWithTheirTask|TestRealAgentsStallOnlyWithoutProgress
SLOWEST := $(SLOWEST)|TestARealAgentKilledInAToolCallKeepsItsConversationOrSaysSo|TestARealAgentGoesOnAfterDenialsUntilItRepeatsItself
SLOWEST := $(SLOWEST)|TestARealAgentDraftsAPlan|TestARealAgentJudgesItsOldTestsAfresh
# These repeat a part of the way to a pull request, on a node or with one more command.
SLOWEST := $(SLOWEST)|TestANodesTaskBecomesAPullRequest|TestARevertOfAPullRequestIsAPullRequest|TestAnIssuesPullRequestFollowsTheTemplate
SLOWEST := $(SLOWEST)|TestAFixReachesABranchThatWas|TestDoctorTriesTheForge|TestANodeTaskGoesIntoItsOwnBase
# These try one more setting, limit or move of an agent whose main ways are tested.
SLOWEST := $(SLOWEST)|TestConformance/codex/sandbox|TestAConfinedClaudeKeepsTheUsersSettings|TestGeminiKeepsTheUsersSettings
SLOWEST := $(SLOWEST)|TestOpenCodePaletteRetries|TestCodexAllowCoversEverydayGit|TestGeminiUsageLimit|TestGeminiOverACPReviews
SLOWEST := $(SLOWEST)|TestClaudeWorksInTheBackground|TestClaudeTwinsFollowClear|TestClaudeOutlivesTheMoves|TestNodeTaskOutlastsTheMove
SLOWEST := $(SLOWEST)|TestBrowserSignInOutlivesRestarts|TestSmallThingsPassALongTransfer
# Outside ./e2e, these run three toolchains, or what is particular to Gitea beyond the suite that both forges pass.
SLOW_UNITS := TestOldTestsWithRealToolchains|TestGitea[A-Z]
# These packages start no goroutine, so the race detector would only make them slower to link and to run.
SEQUENTIAL := $(addprefix crux/internal/,connector/catalog connector/jsonline connector/recon fileutil/jsonc fileutil/nesting pluginloader project)
SEQUENTIAL += $(addprefix crux/internal/,redact router sandbox runner/hook runner/hook/permit runner/rules setup/demo task/gatelog usage waits)
SEQUENTIAL += $(addprefix crux/internal/,task/clean task/plan task/report ui/format ui/lineedit glob markdown)
SEQUENTIAL += $(addprefix crux/internal/task/,checklist describe draft oldtests story upstream)
SEQUENTIAL += $(addprefix crux/,generic pkg/types plugins plugins/claude plugins/codex plugins/opencode plugins/screen scripts)
# These do start some, but leave the work that matters to other programs.
SEQUENTIAL += crux/cmd/crux crux/e2e/capture crux/internal/task/worktree
# These make one request at a time.
SEQUENTIAL += $(addprefix crux/internal/task/forge/,access forgetest gitea github)
CONCURRENT = $(filter-out crux/e2e $(SEQUENTIAL),$(shell go list -e -tags e2e,agents ./...))
# These tests work through megabytes in one goroutine, which takes ten times as long under the race detector.
BULKY := TestLimits|TestLimitsOfMemory|TestALongLineArrives|TestTheTokenFixesTheSender|TestSchema[A-Za-z]*|TestRestyledScreensProperty
BULKY_PACKAGES = $(filter $(CONCURRENT),$(patsubst %/,crux/%,$(dir $(shell grep -rlE --include='*_test.go' '^func ($(BULKY))\b' internal plugins))))
# The race detector adds half to the cost of a whole-program test. So it watches crux in those where much happens
# at once, and in the others only under `make thorough`.
RACED := Soak|Night|Kill|Crash|Outlives|Outlasts|ComesBack|AtOnce|Flood|Reload|Stall|Member|Proxy|Broadcast|Deadlock|Tools?Call|Editor
RACED := $(RACED)|NodesOn|NodeTask|CutOff|IsAway|AgentMoves|SlowLink|Transfer|TaskPlan|Train|RedBase|Orchestrator|TaskReview
RACED := $(RACED)|MixedTeam|LeadTeam|Web(Chat|Guards|Steers|Manages|Shows|Viewer)
# -vet=off, since the linter runs vet.
TEST_FLAGS := -exec 'env -u GOGC -u GOMEMLIMIT' -vet=off -count=1 -timeout 30m
TEST := go test -tags e2e,agents $(TEST_FLAGS)
# A whole-program test mostly waits, so it takes six at once to keep two cores busy.
go-test:
	$(TEST) -p 3 -parallel 4 -skip '$(SLOW_UNITS)' $(SEQUENTIAL)
	$(TEST) -run '^($(BULKY))$$' $(sort $(BULKY_PACKAGES))
	$(RACE) test $(RACE_FLAGS) $(TEST_FLAGS) -p 3 -parallel 4 -skip '^($(BULKY))$$' $(CONCURRENT)
	$(TEST) -parallel 6 -skip '$(SLOWEST)' ./e2e -raced '$(RACED)'

# `make newest` tests the latest versions of the agents on npm, instead of the pinned ones.
NEWEST := .tools/newest
NEWEST_PACKAGES := @anthropic-ai/claude-code @openai/codex @google/gemini-cli opencode-ai \
	@agentclientprotocol/claude-agent-acp @agentclientprotocol/codex-acp
NEWEST_TESTS := TestConformance|TestLeadTeam|TestARealNight|IgnoresItsSandbox|ConfinedClaude|TestACPBridges|TestClaudeUsageLimit|TestClaudeWorksInTheBackground|TestRealConnector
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
	CRUX_TEST_AGENTS=$(notdir $(NEWEST)) go test ./e2e $(SOAK) -run 'TestConformance/.*/sandbox' -ordinary
	if command -v micromamba >/dev/null; then micromamba create -qy -p '$(CURDIR)/.tools/git' -c conda-forge git; fi
	PATH="$(CURDIR)/.tools/git/bin:$$PATH" sh -c 'git --version && go test -tags e2e -count=1 ./internal/task/worktree ./internal/task'

lint-nicely:
	nice $(MAKE) lint

# Each checkout has its own cache for the linter. Cached findings name files by their absolute paths, so with
# a shared cache the linter would look for //nolint comments in another checkout, which may have been removed.
lint: export GOLANGCI_LINT_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/crux-lint$(CURDIR)
lint: need-lint $(LINTERS) lint-web
	$(LINT) run ./...
	GOOS=darwin go vet ./internal/proc ./internal/fileutil ./internal/sandbox
	luacheck --quiet agents
	@PATH="$$PATH:$(CURDIR)/.tools/lua/bin"; if command -v lua-language-server >/dev/null; then \
		lua-language-server --check agents --logpath '$(CURDIR)/.tools/lua-log' --metapath '$(CURDIR)/.tools/lua-meta'; \
	else echo 'not checking the types in agents/: install lua-language-server for that' >&2; fi

lint-web: $(WEB_LINT)
	.tools/web/node_modules/.bin/biome check --error-on-warnings
	.tools/web/node_modules/.bin/tsc -p internal/ui/web/jsconfig.json

# Sends 10,000 messages, and then runs a night of 200 tasks, while injecting faults.
# SEED=0 picks a new seed, which each test prints.
SEED ?= 0
SOAK := -tags e2e,agents -count=1 -parallel 2 -timeout 60m
soak: need-test
	go test ./e2e $(SOAK) -v -run 'TestSoak$$' -messages 10000 -seed $(SEED)
	go test ./e2e $(SOAK) -v -run TestSoakNight -tasks 200 -seed $(SEED)

# Runs the longer whole-program tests, the others under the race detector, the conformance suite without hooks and as
# an ordinary user, and the property tests at length with new seeds. Under root, the ordinary user is "nobody",
# who must be able to read this folder.
thorough: need-test $(AGENTS) $(PROJECT_TOOLS) $(GITEA)
	go test ./e2e $(SOAK) -thorough -connectors -row 100
	go test ./e2e -tags e2e -count=1 -parallel 4 -timeout 60m -skip '$(SLOWEST)' -raced .
	go test ./e2e $(SOAK) -run TestConformance -hooks=false
	go test ./e2e $(SOAK) -run TestConformance -ordinary
	go test ./e2e $(SOAK) -run TestRealAgentsTraffic -plain
	go test ./agents $(SOAK) -thorough
	go test ./internal/task/... $(SOAK) -run '$(SLOW_UNITS)'
	go test ./internal/task $(SOAK) -run TestOnlyCheckedWorkLands -seeds 200
	go test ./internal/router ./internal/connector/configedit $(SOAK) -run 'Property|ChangesNothing' -rapid.seed 0 -rapid.checks 2000

# Runs every fuzz target, or those that match FUZZ, for FUZZTIME each. A failing input is saved
# in the package's testdata/fuzz, where `make test` finds it. A bare "context deadline exceeded"
# at the end of the time is a race in Go 1.26's fuzzer, and is ignored.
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

# Captures the adapters' screen fixtures again, from the pinned agents.
fixtures: need-test $(AGENTS)
	go run ./e2e/capture

# Building the linter takes minutes, so conda-forge's build is preferred.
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

# Debian has no Gitea either. Without one its tests are skipped, but fail under CI=true.
$(GITEA):
	@if command -v micromamba >/dev/null; then \
		micromamba create -qy -p '$(CURDIR)/.tools/gitea' -c conda-forge gitea=$(GITEA_VERSION) && touch $@; \
	elif ! command -v gitea >/dev/null; then \
		echo 'The tests of pull requests need Gitea. Install micromamba, or run `brew install gitea`, and run make again.' >&2; fi

# The copies with every reference written out would take 340 MB.
$(GITHUB_API): | need-test
	npm install --prefix $(@D) $(NPM_FLAGS) @octokit/openapi@$(GITHUB_REST_VERSION) @octokit/graphql-schema@$(GITHUB_GRAPHQL_VERSION)
	rm -f $(@D)/node_modules/@octokit/openapi/generated/*.deref.json
	touch $@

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
