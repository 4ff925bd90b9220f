package claude

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/project"
	"crux/pkg/types"
)

// setup is the whole configuration that Claude Code has for one agent, apart from what crux
// adds.
type setup struct {
	cfg    types.AgentConfig
	getenv func(string) string
	policy policy
	// fromArgs is the --settings in the agent's args, and merged is all the settings combined.
	fromArgs, merged settings
}

// readSetup reads the configuration. It fails only for invalid args, and returns a usable setup
// even then.
func readSetup(cfg types.AgentConfig, getenv func(string) string) (setup, error) {
	given, err := settingsFromArgs(cfg)
	s := setup{cfg: cfg, getenv: getenv, policy: readPolicy(getenv), fromArgs: given}
	s.merged = merge(slices.Concat(s.userSettings(cfg.Workdir), s.policy.sources)...)
	return s, err
}

// userSettings returns the user's settings, those of the given folders, and those in args.
func (s setup) userSettings(dirs ...string) (all []settings) {
	paths := []string{filepath.Join(configDir(s.getenv), "settings.json")}
	// Wherever a linked worktree is, it has the local settings of the main checkout.
	if main := project.MainCheckout(s.cfg.Workdir); main != "" {
		paths = append(paths, filepath.Join(main, ".claude", "settings.local.json"))
	}
	for _, dir := range dirs {
		paths = append(paths, filepath.Join(dir, ".claude", "settings.json"), filepath.Join(dir, ".claude", "settings.local.json"))
	}
	for _, path := range paths {
		read, _ := readSettings(path) // Claude Code also ignores a file that it cannot read
		all = append(all, read)
	}
	return append(all, s.fromArgs)
}

// variable reads the environment as Claude Code does, where the env of its settings wins.
func (s setup) variable(name string) string {
	if value := s.merged.section("env")[name]; value != nil {
		return fmt.Sprint(value)
	}
	return s.getenv(name)
}

func (s setup) isEnabled(name string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(s.variable(name))))
}

var providers = []string{"BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY"}

// canUseSubscription reports whether a subscription could pay for the agent. It cannot if the
// agent uses a cloud provider, a gateway or a program that supplies a key.
func (s setup) canUseSubscription() bool {
	address, err := url.Parse(s.variable("ANTHROPIC_BASE_URL"))
	direct := err == nil && (address.String() == "" || address.Hostname() == "api.anthropic.com")
	return direct && s.merged["apiKeyHelper"] == nil &&
		!slices.ContainsFunc(providers, func(provider string) bool { return s.isEnabled("CLAUDE_CODE_USE_" + provider) })
}
