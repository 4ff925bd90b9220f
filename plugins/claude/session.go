package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"

	"crux/plugins"
)

// CurrentSession reads the file that Claude Code keeps about each of its processes,
// which follows /clear and /resume.
func (Plugin) CurrentSession(probe plugins.Probe) (string, bool) {
	data, err := os.ReadFile(filepath.Join(configDir(probe.Getenv), "sessions", strconv.Itoa(probe.PID)+".json"))
	var process struct{ SessionID, Cwd string }
	if err != nil || json.Unmarshal(data, &process) != nil || process.SessionID == "" {
		return "", false
	}
	// A killed process leaves its file, and a wrapper script may have its id now.
	// A folder that is missing is the same as no other.
	theirs, _ := os.Stat(process.Cwd)
	ours, _ := os.Stat(probe.Workdir)
	if !os.SameFile(theirs, ours) {
		return "", false
	}
	return process.SessionID, true
}
