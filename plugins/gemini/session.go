package gemini

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crux/internal/fileutil"
	"crux/plugins"
)

// userDir holds the user's settings and every project's transcripts.
func userDir(getenv func(string) string) string {
	return filepath.Join(cmp.Or(getenv("GEMINI_CLI_HOME"), getenv("HOME")), ".gemini")
}

// listFiles returns the paths in a folder whose names have the prefix and the suffix, sorted.
func listFiles(dir, prefix, suffix string) []string {
	found, _ := os.ReadDir(dir) // a missing folder holds nothing
	var paths []string
	for _, file := range found {
		if strings.HasPrefix(file.Name(), prefix) && strings.HasSuffix(file.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, file.Name()))
		}
	}
	return paths
}

func chatFolders(getenv func(string) string) []string {
	folders := listFiles(filepath.Join(userDir(getenv), "tmp"), "", "")
	for i, folder := range folders {
		folders[i] = filepath.Join(folder, "chats")
	}
	return folders
}

func chatFoldersOf(workdir string, getenv func(string) string) []string {
	return slices.DeleteFunc(chatFolders(getenv), func(folder string) bool {
		root, _ := os.ReadFile(filepath.Join(filepath.Dir(folder), ".project_root"))
		return !fileutil.SameFile(strings.TrimSpace(string(root)), workdir)
	})
}

// findTranscript returns a session's transcript, or "". That is its oldest file, as each resume
// leaves a stub beside it.
func findTranscript(folders []string, session string) string {
	for _, folder := range folders {
		for _, path := range listFiles(folder, "session-", "-"+session[:min(len(session), 8)]+".jsonl") {
			if sessionOf(path) == session {
				return path
			}
		}
	}
	return ""
}

func sessionOf(transcript string) string {
	file, err := os.Open(transcript)
	if err != nil {
		return ""
	}
	defer file.Close()
	var first record
	_ = json.NewDecoder(file).Decode(&first) // a broken file names no session
	return first.SessionID
}

// canResume reports whether a conversation has any message left after its rewinds. Otherwise
// Gemini CLI exits on --resume.
func canResume(transcript string) bool {
	var messages []record
	for _, r := range readRecords(transcript, true) {
		switch {
		case r.Set.Messages != nil:
			messages = r.Set.Messages
		case r.Rewind != "":
			messages = messages[:max(slices.IndexFunc(messages, func(m record) bool { return m.ID == r.Rewind }), 0)]
		case r.ID != "":
			messages = append(messages, r)
		}
	}
	return slices.ContainsFunc(messages, func(r record) bool { return r.isPrompt() || r.Type == "gemini" && r.Content != "" })
}

// CurrentSession finds the conversation whose last prompt started the turn that has just ended.
// After /clear, that is a new conversation.
func (Plugin) CurrentSession(probe plugins.Probe) (string, bool) {
	if probe.SenderLine == "" {
		return "", false
	}
	folders := chatFoldersOf(probe.Workdir, probe.Getenv)
	known := findTranscript(folders, probe.Session)
	candidates := []string{known}
	for _, folder := range folders {
		candidates = append(candidates, listFiles(folder, "session-", ".jsonl")...)
	}
	// A file older than the known one cannot hold this turn, but may hold an earlier team's turn
	// with the same sender line.
	found := ""
	newest := modTime(known)
	for _, path := range slices.Backward(candidates) {
		at := modTime(path)
		if !at.Before(newest) && strings.Contains(lastPrompt(path), probe.SenderLine) {
			found = sessionOf(path)
			newest = at
		}
	}
	return found, found != ""
}

func modTime(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func lastPrompt(transcript string) string {
	for _, r := range slices.Backward(readRecords(transcript, false)) {
		if r.isPrompt() {
			return string(r.Content)
		}
	}
	return ""
}
