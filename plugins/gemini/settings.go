package gemini

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"crux/internal/fileutil"
	"crux/internal/fileutil/jsonc"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// crux adds its hooks and its MCP server, together called its entry, to the project's settings.
// The entry is the same for every agent and machine: Gemini CLI fills in these variables, and
// without them the hooks do nothing.
const (
	hookVariable         = "GEMINI_CLI_CRUX_HOOK"
	instructionsVariable = "GEMINI_CLI_CRUX_INSTRUCTIONS"
	programVariable      = "GEMINI_CLI_CRUX"
	entryDescription     = "Added by crux; does nothing outside a crux team"
)

type object = map[string]any

// settings is what crux reads of a settings file.
type settings struct {
	PolicyPaths []string
	Hooks       map[string]json.RawMessage
	HooksConfig struct{ Enabled *bool }
	MCPServers  map[string]json.RawMessage
	MCP         struct{ Allowed, Excluded []string }
	UI          struct{ HideBanner bool }
	General     struct{ SessionRetention struct{ Enabled *bool } }
	Security    struct{ Auth struct{ SelectedType string } }
}

// blocksTools reports whether Gemini CLI will refuse to start crux's MCP server.
func (s settings) blocksTools() bool {
	return slices.Contains(s.MCP.Excluded, "crux") || len(s.MCP.Allowed) > 0 && !slices.Contains(s.MCP.Allowed, "crux")
}

// ProjectFile returns the settings file to which a launch in workdir adds an entry.
func ProjectFile(workdir string) string { return filepath.Join(workdir, ".gemini", "settings.json") }

func userFile(getenv func(string) string) string {
	return filepath.Join(userDir(getenv), "settings.json")
}

func parseSettings(data []byte) (s settings, err error) {
	err = json.Unmarshal(kit.WithoutComments(data), &s)
	var wrongType *json.UnmarshalTypeError
	if errors.As(err, &wrongType) && wrongType.Field != "" {
		err = nil // Gemini CLI only warns of it
	}
	return s, err
}

// readSettings returns empty settings for a file that it cannot read.
func readSettings(path string) settings {
	data, _ := fileutil.ReadSettings(path)
	s, _ := parseSettings(data)
	return s
}

// userPolicies returns the policies that Gemini CLI would load with no --policy.
func userPolicies(workdir string, getenv func(string) string) []string {
	paths := slices.Concat(readSettings(userFile(getenv)).PolicyPaths, readSettings(ProjectFile(workdir)).PolicyPaths)
	for i, path := range paths {
		paths[i] = os.Expand(path, getenv)
	}
	if len(paths) == 0 {
		return []string{filepath.Join(userDir(getenv), "policies")}
	}
	return paths
}

// addEntry adds the missing parts of crux's entry to the project's settings, and returns a
// notice if it changed the file. Any other settings file that Gemini CLI reads is the user's
// own, or must belong to root.
func addEntry(workdir string, launch plugins.LaunchContext) (notice string, err error) {
	path := ProjectFile(workdir)
	if fileutil.SameFile(workdir, filepath.Dir(userDir(launch.Getenv))) || fileutil.SameFile(path, userFile(launch.Getenv)) {
		return "", fmt.Errorf("%s holds your own settings for Gemini CLI, which crux does not edit; "+
			"give the agent another workdir", path)
	}
	changed, err := updateFile(path, func(data []byte) ([]byte, error) { return withEntry(data, launch) })
	if err != nil {
		return "", fmt.Errorf("add crux's entry to %s: %w; the file is unchanged, so fix it and start again", path, err)
	}
	if !changed {
		return "", nil
	}
	return fmt.Sprintf("added an entry named crux to %s: hooks and an MCP server, which do nothing outside a team. "+
		"crux also set general.sessionRetention.enabled to false there, unless you had set it. "+
		"That turns off Gemini CLI's automatic deletion of old conversations in this folder, "+
		"which would also delete those that an agent has resumed", path), nil
}

func withEntry(data []byte, launch plugins.LaunchContext) ([]byte, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}\n")
	}
	s, err := parseSettings(data)
	text := string(data)
	add := func(value any, path ...string) {
		if err == nil {
			text, err = jsonc.Add(text, path, value)
		}
	}
	// Gemini CLI hides a variable with a name like TOKEN unless it is named.
	identity := object{}
	for _, name := range launch.Identity {
		identity[name] = "${" + name + ":-}"
	}
	if s.General.SessionRetention.Enabled == nil {
		add(false, "general", "sessionRetention", "enabled")
	}
	if s.MCPServers["crux"] == nil && launch.Tools != nil {
		command := "${" + programVariable + ":-crux}"
		server := object{"description": entryDescription, "command": command, "args": launch.Tools[1:], "env": identity}
		add(server, "mcpServers", "crux")
	}
	addHook := func(event, name, variable string) {
		command := "${" + variable + ":-true}"
		hook := object{"name": name, "description": entryDescription, "type": "command", "command": command, "env": identity}
		group := object{"hooks": []object{hook}}
		if event == "PreCompress" {
			group["matcher"] = "manual" // the other kind fires before every request
		}
		if err == nil && !bytes.Contains(s.Hooks[event], []byte(variable)) {
			text, err = jsonc.Prepend(text, []string{"hooks", event}, group)
		}
	}
	for _, event := range []string{"PreCompress", "AfterAgent", "AfterTool", "Notification", "BeforeTool", "BeforeAgent", "SessionStart"} {
		addHook(event, "crux", hookVariable)
	}
	addHook("BeforeAgent", "crux-brief", instructionsVariable)
	return []byte(text), err
}

// updateFile replaces a file's content atomically, and keeps its mode. A lock on its folder
// makes other launches wait.
func updateFile(path string, change func([]byte) ([]byte, error)) (changed bool, err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return false, err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return false, err
	}
	defer dir.Close() // which also unlocks it
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return false, err
	}
	before, err := fileutil.ReadSettings(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	after, err := change(slices.Clone(before))
	if err != nil || bytes.Equal(before, after) {
		return false, err
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	return true, fileutil.Replace(path, after, mode)
}
