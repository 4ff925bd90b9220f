package opencode

import (
	"fmt"
	"path/filepath"
	"strings"

	"crux/internal/fileutil"
	"crux/pkg/types"
	"crux/plugins/internal/kit"
)

// Check warns of settings that OpenCode cannot honour.
func (Plugin) Check(cfg types.AgentConfig) []string {
	var warnings []string
	if err := checkModel(cfg.Model); err != nil {
		warnings = append(warnings, err.Error())
	}
	if cfg.Permission != types.PermissionAutonomous && kit.HasFlag(cfg.Args, "--auto", "--yolo", "--dangerously-skip-permissions") {
		warnings = append(warnings, "args make OpenCode approve whatever its permission would ask about; "+
			"drop that flag, or use permission autonomous")
	}
	if cfg.Permission == types.PermissionReadonly && len(cfg.Allow) > 0 && !cfg.Sandbox {
		warnings = append(warnings, "OpenCode has no sandbox, so a command in allow can write, as with `> file`; "+
			"drop allow to keep this agent readonly")
	}
	return warnings
}

// Advise warns of a set-up that would not do what its user expects.
func (Plugin) Advise(cfg types.AgentConfig, getenv func(string) string) []string {
	var advice []string
	inline, err := parseConfig(getenv(configVariable))
	if err != nil {
		advice = append(advice, fmt.Sprintf("%s cannot be read (%v), so the agent will not start; fix or unset it", configVariable, err))
	}
	if getenv("OPENCODE_DB") == ":memory:" {
		advice = append(advice, "OPENCODE_DB keeps OpenCode's sessions in memory, where crux cannot read replies or usage; "+
			"give the agent `env: {OPENCODE_DB: null}`")
	}
	if _, err := submitKeys(cfg.Workdir, getenv); err != nil {
		advice = append(advice, err.Error())
	}
	auth, _ := fileutil.ReadSettings(filepath.Join(dataDir(getenv), "auth.json")) // without it, nobody is signed in
	signedIn := kit.ParseJSON(auth).Map()
	config := serverFiles.read(cfg.Workdir, getenv).merge(inline)
	for _, provider := range []string{"anthropic", "openai"} {
		prefix := strings.ToUpper(provider)
		hasGateway := config.at("provider", provider, "options").get("baseURL") != nil || getenv(prefix+"_BASE_URL") != ""
		isSignedInElsewhere := len(signedIn) > 0 && !signedIn[provider].Exists()
		if getenv(prefix+"_API_KEY") != "" && !hasGateway && isSignedInElsewhere {
			advice = append(advice, fmt.Sprintf("%s is set, so OpenCode may pick a model that bills that key "+
				"instead of the account you signed in to; name a model, or give the agent `env: {%[1]s: null}`", prefix+"_API_KEY"))
		}
	}
	return advice
}
