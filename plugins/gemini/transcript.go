package gemini

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

// record is a line of a transcript. A message that changes is written again
// under the same ID.
type record struct {
	SessionID string // in the first line
	ID, Type  string
	Timestamp time.Time
	Content   content
	Model     string
	ToolCalls []struct{ Status string }
	Tokens    *struct{ Input, Output, Cached, Thoughts, Tool int64 }
	// Set replaces the conversation, as when a turn is taken back.
	Set    struct{ Messages []record } `json:"$set"`
	Rewind string                      `json:"$rewindTo"`
}

// content is text, which is written as a string or as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text string }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	for _, part := range parts {
		*c += content(part.Text)
	}
	return nil
}

func (r record) isPrompt() bool {
	text := strings.TrimSpace(string(r.Content))
	return r.Type == "user" && text != "" && !strings.HasPrefix(text, "<session_context>") && !strings.HasPrefix(text, "<hook_context>")
}

// readRecords skips what it cannot parse, as the last line may be half written.
// The copies of the whole conversation are large, and read only on request.
func readRecords(path string, withCopies bool) []record {
	data, _ := os.ReadFile(path) // a missing transcript holds no turn
	var records []record
	for line := range bytes.Lines(data) {
		var r record
		if (withCopies || !bytes.HasPrefix(line, []byte(`{"$set"`))) && json.Unmarshal(line, &r) == nil {
			records = append(records, r)
		}
	}
	return records
}

// TurnSince reads from the transcript how the first turn at or after a time ended.
func (Plugin) TurnSince(session string, since time.Time, getenv func(string) string) (plugins.Outcome, bool) {
	records := readRecords(findTranscript(chatFolders(getenv), session), false)
	since = since.Truncate(time.Millisecond)
	start := slices.IndexFunc(records, func(r record) bool { return r.isPrompt() && !r.Timestamp.Before(since) })
	if start < 0 {
		return plugins.Outcome{}, false
	}
	return outcomeOf(records[start+1:])
}

// outcomeOf reads the records that follow a prompt, up to the next.
func outcomeOf(records []record) (plugins.Outcome, bool) {
	var outcome plugins.Outcome
	begun := false
	for _, r := range records {
		text := string(r.Content)
		switch {
		case r.isPrompt():
			return outcome, outcome.Ending != ""
		case r.Type == "info" && cancelled().MatchString(text),
			slices.ContainsFunc(r.ToolCalls, func(call struct{ Status string }) bool { return call.Status == "cancelled" }):
			outcome = plugins.Outcome{Ending: types.EndInterrupted}
		case r.Type == "error" && (strings.HasPrefix(text, apiError) || outcome.Ending == ""):
			// Gemini CLI takes a prompt back if the first request for it fails.
			outcome = plugins.Outcome{Ending: failure(text), Error: flow([]string{text}), Forgotten: !begun}
		case r.Type == "gemini" && r.Model != "": // without a model, it is a copy of an older one
			begun, outcome = true, plugins.Outcome{}
			if text != "" && len(r.ToolCalls) == 0 {
				outcome = plugins.Outcome{Ending: types.EndAnswered, Reply: text}
			}
		}
	}
	return outcome, outcome.Ending != ""
}

// ReadHook understands what Gemini CLI passes to a hook.
func (Plugin) ReadHook(payload []byte) (plugins.Signal, bool) {
	var event struct {
		Name       string `json:"hook_event_name"`
		Session    string `json:"session_id"`
		Transcript string `json:"transcript_path"`
		Prompt     string
		Timestamp  time.Time
		Continued  bool `json:"stop_hook_active"`
	}
	if json.Unmarshal(payload, &event) != nil {
		return plugins.Signal{}, false
	}
	// After a change of model the hooks name a new session, but the transcript stays.
	signal := plugins.Signal{Session: cmp.Or(sessionOf(event.Transcript), event.Session)}
	switch event.Name {
	case "SessionStart":
		signal.Kind = plugins.SessionStarted
		return signal, true
	case "BeforeAgent":
		signal.Kind, signal.Prompt = plugins.TurnStarted, event.Prompt
		return signal, true
	case "AfterAgent":
		// The event looks the same after an error or an interrupt, and repeats
		// pieces of a streamed reply. Only the transcript says what happened.
		records := slices.DeleteFunc(readRecords(event.Transcript, false), func(r record) bool { return r.Timestamp.After(event.Timestamp) })
		for i, r := range slices.Backward(records) {
			if r.isPrompt() {
				outcome, ended := outcomeOf(records[i+1:])
				signal.Kind, signal.Outcome, signal.Continued = plugins.TurnEnded, outcome, event.Continued
				return signal, ended
			}
		}
	}
	return plugins.Signal{}, false
}
