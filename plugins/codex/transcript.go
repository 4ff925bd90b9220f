package codex

import (
	"bufio"
	"encoding/json"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crux/pkg/types"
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

// findTranscripts returns those whose id starts so, oldest first. When a person goes
// back to an earlier prompt, Codex goes on in a new file that ends in ID_OTHER.jsonl.
func findTranscripts(id string, getenv func(string) string) []string {
	return globHome("sessions/*/*/*/rollout-*-"+id+"*.jsonl", getenv)
}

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

// canResume reports a transcript that opens as one should. Codex exits if asked to resume
// any other conversation, as one that has had no turn, or that a full disk left empty.
func canResume(session string, getenv func(string) string) bool {
	path, found := findTranscript(session, getenv)
	if !found {
		return false
	}
	for first := range records(path) {
		return first.Type == "session_meta"
	}
	return false
}

// CurrentSession completes the id in the pane's title. Until its first turn, a
// conversation has a lock but no transcript.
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

// record is one line of a transcript.
type record struct {
	Type      string
	Timestamp time.Time
	Payload   struct {
		Type, Model string
		Session     string `json:"session_id"`
		Thread      string `json:"thread_id"`
		Reply       string `json:"last_agent_message"`
		Attribution struct {
			Trigger string `json:"turn_trigger"`
		} `json:"turn_attribution"`
		Error *struct {
			Message string
			Kind    any `json:"codex_error_info"`
		}
		Usage tokens
		Info  *struct {
			Last   tokens `json:"last_token_usage"`
			Window int64  `json:"model_context_window"`
		}
	}
}

// records yields the lines that can be read; the last may be half written.
func records(path string) iter.Seq[record] {
	return func(yield func(record) bool) {
		file, err := os.Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		for reader := bufio.NewReader(file); err == nil; {
			var line []byte
			line, err = reader.ReadBytes('\n')
			if r := (record{}); json.Unmarshal(line, &r) == nil && !yield(r) {
				return
			}
		}
	}
}

// TurnSince reads how a turn ended from the session's transcript. If none has
// begun since, it takes the one that was running: crux notices a person's turn
// only after its start, and Codex adds a prompt to a turn that runs.
func (Plugin) TurnSince(session string, since time.Time, getenv func(string) string) (plugins.Outcome, bool) {
	path, found := findTranscript(session, getenv)
	if !found {
		return plugins.Outcome{}, false
	}
	since = since.Truncate(time.Millisecond) // as exact as the timestamps
	var outcome plugins.Outcome
	// unasked says that a prompt began the turn, and the model has not yet answered a request.
	var hasBegun, isUnanswered bool
	for r := range records(path) {
		if r.Type != "event_msg" || r.Timestamp.Before(since) {
			continue
		}
		switch r.Payload.Type {
		case "task_started":
			outcome = plugins.Outcome{}
			hasBegun = true
			isUnanswered = r.Payload.Attribution.Trigger == "user"
		case "token_count":
			isUnanswered = false
		case "turn_aborted", "task_complete":
			outcome = r.outcome()
			if isUnanswered && outcome.Ending == types.EndAnswered && outcome.Reply == "" {
				// A hook blocked the prompt. Its reason is on the screen alone.
				outcome = plugins.Outcome{Ending: types.EndFailed}
			}
			if hasBegun {
				return outcome, true
			}
		}
	}
	return outcome, outcome.Ending != ""
}

// outcome reads the record that ends a turn.
func (r record) outcome() plugins.Outcome {
	switch event := r.Payload; {
	case event.Type == "turn_aborted":
		return plugins.Outcome{Ending: types.EndInterrupted}
	case event.Error == nil:
		return plugins.Outcome{Ending: types.EndAnswered, Reply: event.Reply}
	case event.Error.Kind == "usage_limit_exceeded":
		return plugins.Outcome{Ending: types.EndLimited, Error: event.Error.Message}
	default:
		return plugins.Outcome{Ending: classifyError(event.Error.Message), Error: event.Error.Message}
	}
}
