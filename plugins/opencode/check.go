package opencode

import (
	"encoding/json"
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
		warnings = append(warnings, "args make OpenCode approve whatever its permission would ask about; drop that flag, or use permission autonomous")
	}
	if cfg.Permission == types.PermissionReadonly && len(cfg.Allow) > 0 {
		warnings = append(warnings, "OpenCode has no sandbox, so a command in allow can write, as with `> file`; drop allow to keep this agent readonly")
	}
	return warnings
}

// Advise warns of a set-up that would not do what its user expects.
func (Plugin) Advise(cfg types.AgentConfig, getenv func(string) string) []string {
	var advice []string
	if _, err := parseConfig(getenv(configVariable)); err != nil {
		advice = append(advice, fmt.Sprintf("%s cannot be read (%v), so the agent will not start; mend or unset it", configVariable, err))
	}
	if getenv("OPENCODE_DB") == ":memory:" {
		advice = append(advice, "OPENCODE_DB keeps OpenCode's sessions in memory, where crux cannot read replies or usage; give the agent `env: {OPENCODE_DB: null}`")
	}
	if _, err := submitKeys(cfg.Workdir, getenv); err != nil {
		advice = append(advice, err.Error())
	}
	var signedIn map[string]json.RawMessage
	data, _ := fileutil.ReadSettings(filepath.Join(dataDir(getenv), "auth.json"))
	_ = json.Unmarshal(data, &signedIn) // without the file, nobody is signed in
	inline, _ := parseConfig(getenv(configVariable))
	config := serverFiles.read(cfg.Workdir, getenv).merge(inline)
	for _, key := range []struct{ provider, variable string }{{"anthropic", "ANTHROPIC_API_KEY"}, {"openai", "OPENAI_API_KEY"}} {
		gateway := config.at("provider", key.provider, "options").get("baseURL") != nil || getenv(strings.ToUpper(key.provider)+"_BASE_URL") != ""
		if getenv(key.variable) != "" && !gateway && signedIn[key.provider] == nil && len(signedIn) > 0 {
			advice = append(advice, fmt.Sprintf(
				"%s is set, so OpenCode may pick a model that bills that key instead of the account you signed in to; name a model, or give the agent `env: {%[1]s: null}`", key.variable))
		}
	}
	return advice
}
