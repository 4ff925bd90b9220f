package claude

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"crux/internal/fileutil"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// CurrentSession reads the file that Claude Code keeps about each of its processes,
// which follows /clear and /resume.
func (Plugin) CurrentSession(probe plugins.Probe) (string, bool) {
	data, err := os.ReadFile(filepath.Join(configDir(probe.Getenv), "sessions", strconv.Itoa(probe.PID)+".json"))
	process := kit.ParseJSON(data)
	session := process.Get("sessionId").Str
	// A killed process leaves its file behind, and a wrapper script may have the same PID now. So
	// the working folder must match too.
	if err != nil || session == "" || !fileutil.SameFile(process.Get("cwd").Str, probe.Workdir) {
		return "", false
	}
	return session, true
}

func configDir(getenv func(string) string) string {
	return cmp.Or(getenv("CLAUDE_CONFIG_DIR"), filepath.Join(getenv("HOME"), ".claude"))
}

// findTranscript returns the path of a session's transcript. It looks in every project's folder,
// because Claude Code derives those names from the working folder by unpublished rules.
func findTranscript(session string, getenv func(string) string) (string, bool) {
	if session == "" || session != filepath.Base(session) {
		return "", false
	}
	root := filepath.Join(configDir(getenv), "projects")
	projects, _ := os.ReadDir(root) // there are none before the first turn
	for _, project := range projects {
		path := filepath.Join(root, project.Name(), session+".jsonl")
		if _, err := os.Stat(path); err == nil {
			return path, true
		}
	}
	return "", false
}

// canResume reports whether a session's transcript holds any of its conversation.
// Claude Code skips broken lines, and takes a transcript from any project's folder.
func canResume(session string, getenv func(string) string) bool {
	path, _ := findTranscript(session, getenv)
	for line := range kit.Lines(path) {
		var r record
		if json.Unmarshal(line, &r) == nil && !r.IsSidechain && slices.Contains([]string{"user", "assistant", "system"}, r.Type) {
			return true
		}
	}
	return false
}
