package claude

import (
	"os"
	"path/filepath"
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
	if err != nil || session == "" || !fileutil.Same(process.Get("cwd").Str, probe.Workdir) {
		return "", false
	}
	return session, true
}
