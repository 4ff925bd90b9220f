package gemini

import (
	"fmt"

	"crux/internal/fileutil"
	"crux/pkg/types"
)

// Check warns of what Gemini CLI cannot enforce.
func (Plugin) Check(cfg types.AgentConfig) []string {
	var warnings []string
	if setsMode(cfg) {
		warnings = append(warnings, "args set Gemini CLI's approval mode, which overrides the agent's permission; "+
			"keep one of the two")
	}
	if cfg.Permission == types.PermissionReadonly && len(cfg.Allow) > 0 && !cfg.Sandbox {
		warnings = append(warnings, "Gemini CLI runs the commands under allow with no sandbox, "+
			"so this readonly agent can write through them; list only commands that read")
	}
	if cfg.Permission == types.PermissionAutonomous && cfg.DenyAfter == 0 && !cfg.Sandbox {
		warnings = append(warnings, "Gemini CLI asks before it edits a build file such as package.json, even when autonomous; "+
			"set deny_after so that it does not wait for an answer forever")
	}
	return warnings
}

// Advise warns of a set-up that would not do what its user expects.
func (Plugin) Advise(cfg types.AgentConfig, getenv func(string) string) []string {
	var advice []string
	if mayBillKey(getenv) {
		advice = append(advice, "GEMINI_API_KEY is set, so Gemini CLI would bill that key instead of your subscription; "+
			"to use the subscription, sign in with Google under its /auth")
	}
	if _, err := submitKeys(getenv); err != nil {
		advice = append(advice, err.Error())
	}
	for _, path := range []string{userFile(getenv), ProjectFile(cfg.Workdir)} {
		data, _ := fileutil.ReadSettings(path)
		s, err := parseSettings(data)
		if len(data) > 0 && err != nil {
			advice = append(advice, fmt.Sprintf("%s: %v; Gemini CLI will not start until that is fixed", path, err))
		}
		if s.blocksTools() {
			advice = append(advice, path+` keeps the agent from crux's tools; `+
				`add "crux" to mcp.allowed, or remove it from mcp.excluded`)
		}
		hasHooks := s.HooksConfig.Enabled
		if hasHooks != nil && !*hasHooks {
			advice = append(advice, path+" switches hooks off, so turns end later, open work is not recalled "+
				"and a new conversation may lack its instructions; remove hooksConfig.enabled")
		}
		cleansUp := s.General.SessionRetention.Enabled
		if cleansUp != nil && *cleansUp && path != userFile(getenv) {
			advice = append(advice, path+" lets Gemini CLI clean up sessions, which deletes resumed ones; "+
				"set general.sessionRetention.enabled to false")
		}
	}
	return advice
}

// mayBillKey reports whether Gemini CLI would use an API key that the user may not mean to use.
// A user who has set up Vertex AI or a gateway does mean to.
func mayBillKey(getenv func(string) string) bool {
	auth := readSettings(userFile(getenv)).Security.Auth.SelectedType
	chosen := getenv("GOOGLE_GEMINI_BASE_URL") != "" || getenv("GOOGLE_GENAI_USE_VERTEXAI") == "true"
	return getenv("GEMINI_API_KEY") != "" && (auth == "" || auth == "gemini-api-key") && !chosen
}
