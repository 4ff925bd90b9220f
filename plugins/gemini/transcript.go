package gemini

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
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

// oneLine returns the record's text with single spaces.
func (r record) oneLine() string { return strings.Join(strings.Fields(string(r.Content)), " ") }

func (r record) isPrompt() bool {
	text := strings.TrimSpace(string(r.Content))
	isContext := strings.HasPrefix(text, "<session_context>") || strings.HasPrefix(text, "<hook_context>")
	return r.Type == "user" && text != "" && !isContext
}

// isRefusal reports whether the record is a note that replaces a prompt, because one of the
// user's hooks blocked it or it did not fit. The note ends with the reason.
func (r record) isRefusal() bool {
	return (r.Type == "warning" || r.Type == "info") && strings.HasPrefix(string(r.Content), "Agent execution ") || r.isOverflow()
}

// isOverflow reports whether the record says that a request was too long to send.
func (r record) isOverflow() bool {
	return r.Type == "info" && plugins.IsContextOverflow(string(r.Content))
}

// cut returns why the model's next message is incomplete, if the record is a note that says so.
// A malformed tool call does not count, as Gemini CLI then asks the model again.
func (r record) cut() types.Cut {
	_, words, _ := strings.Cut(strings.TrimSuffix(string(r.Content), "."), " Response ")
	switch {
	case r.Type != "info":
	case strings.HasPrefix(words, "truncated"):
		return types.CutByTokens
	case strings.HasPrefix(words, "stopped") && !strings.HasSuffix(words, " call"):
		return types.Cut("the model " + words)
	}
	return ""
}

// readRecords returns a transcript's records. It skips lines that it cannot parse, as the last
// may be half written. The "$set" records, which copy the whole conversation, are large, so it
// parses them only if withCopies is set.
func readRecords(path string, withCopies bool) []record {
	var records []record
	for line := range kit.Lines(path) {
		if !withCopies && bytes.HasPrefix(line, []byte(`{"$set"`)) {
			continue
		}
		var r record
		if json.Unmarshal(line, &r) == nil {
			records = append(records, r)
		}
	}
	return records
}

// TurnSince reads from the transcript how the first turn at or after a time ended.
func (Plugin) TurnSince(session string, since time.Time, getenv func(string) string) (plugins.Outcome, bool) {
	records := readRecords(findTranscript(chatFolders(getenv), session), false)
	since = since.Truncate(time.Millisecond)
	for i, r := range records {
		switch {
		case r.Timestamp.Before(since):
		case r.isPrompt():
			return outcomeOf(records[i+1:])
		case r.isRefusal():
			return plugins.Outcome{Ending: types.EndFailed, Error: r.oneLine(), Forgotten: true}, true
		}
	}
	return plugins.Outcome{}, false
}

// outcomeOf reads the records that follow a prompt, up to the next.
func outcomeOf(records []record) (plugins.Outcome, bool) {
	var outcome plugins.Outcome
	var pendingCut types.Cut
	cuts := map[string]types.Cut{} // by message
	hasBegun := false
	for _, r := range records {
		text := string(r.Content)
		switch {
		case r.isPrompt():
			return outcome, outcome.Ending != ""
		case r.Type == "info" && cancelText().MatchString(text),
			slices.ContainsFunc(r.ToolCalls, func(call struct{ Status string }) bool { return call.Status == "cancelled" }):
			outcome = plugins.Outcome{Ending: types.EndInterrupted}
		case r.Type == "error" && (strings.HasPrefix(text, apiError) || outcome.Ending == ""), r.isOverflow():
			// Gemini CLI takes a prompt back if the first request for it fails.
			outcome = plugins.Outcome{Ending: classifyError(text), Error: r.oneLine(), Forgotten: !hasBegun}
		case r.cut() != "":
			pendingCut = r.cut()
		case r.Type == "gemini" && r.Model != "": // without a model, it is a copy of an older one
			hasBegun = true
			outcome = plugins.Outcome{}
			cuts[r.ID] = cmp.Or(cuts[r.ID], pendingCut)
			pendingCut = ""
			if text != "" && len(r.ToolCalls) == 0 {
				outcome = plugins.Outcome{Ending: types.EndAnswered, Reply: text, Cut: cuts[r.ID]}
			}
		}
	}
	return outcome, outcome.Ending != ""
}
