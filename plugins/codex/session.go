package codex

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/plugins"
	"crux/plugins/internal/kit"
)

var sessionID = kit.Pattern(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// globHome returns the files in Codex's home that match a pattern, sorted.
func globHome(pattern string, getenv func(string) string) []string {
	home := codexHome(getenv)
	paths, _ := fs.Glob(os.DirFS(home), pattern) // the patterns are well formed
	for i, path := range paths {
		paths[i] = filepath.Join(home, path)
	}
	return paths
}

// findTranscripts returns the transcripts whose id has this prefix, oldest first. When a person
// goes back to an earlier prompt, Codex continues in a new file that ends in ID_OTHER.jsonl.
func findTranscripts(id string, getenv func(string) string) []string {
	return globHome("sessions/*/*/*/rollout-*-"+id+"*.jsonl", getenv)
}

// threadOf returns the id of the conversation in a transcript's or a lock's file name.
func threadOf(path string) string { return sessionID().FindString(filepath.Base(path)) }

// findTranscript returns the file that a conversation is being written to.
func findTranscript(session string, getenv func(string) string) (string, bool) {
	if session == "" || sessionID().FindString(session) != session {
		return "", false
	}
	paths := findTranscripts(session, getenv)
	if len(paths) == 0 {
		return "", false
	}
	return paths[len(paths)-1], true
}

// canResume reports whether the session's transcript starts with its header. Codex exits if
// asked to resume any other conversation, such as one that has had no turn, or that a full disk
// left empty.
func canResume(session string, getenv func(string) string) bool {
	path, found := findTranscript(session, getenv)
	if !found {
		return false
	}
	for first := range records(path) {
		return first.Get("type").Str == "session_meta"
	}
	return false
}

// CurrentSession finds the conversation whose id starts with the part that the pane's title
// shows. Until its first turn, a conversation has a lock file but no transcript.
func (Plugin) CurrentSession(probe plugins.Probe) (string, bool) {
	start := parseTitle(probe.Screen.Title).thread
	if start == "" {
		return "", false
	}
	if strings.HasPrefix(probe.Session, start) {
		return probe.Session, true
	}
	paths := globHome("thread-writer-locks/"+start+"*.lock", probe.Getenv)
	if len(paths) == 0 {
		paths = findTranscripts(start, probe.Getenv)
	}
	paths = slices.CompactFunc(paths, func(a, b string) bool { return threadOf(a) == threadOf(b) })
	if len(paths) != 1 {
		return "", false
	}
	session := threadOf(paths[0])
	return session, session != ""
}
