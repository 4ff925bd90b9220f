package claude

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// record is one line of a transcript.
type record struct {
	Type, Subtype, Error string
	Timestamp            time.Time

	IsSidechain, IsMeta, IsCompactSummary, IsAPIErrorMessage bool
	PendingBackgroundAgentCount                              int

	Message struct {
		ID         string
		StopReason string `json:"stop_reason"`
		Content    json.RawMessage
	}

	// PromptSubmitEnding is set where a hook kept a prompt from the model.
	PromptSubmitEnding *struct {
		Ending     struct{ Kind, Reason string }
		PromptKept bool
	}
}

// text returns the record's text, and whether the record holds a tool's result.
func (r record) text() (text string, toolResult bool) {
	var blocks []struct{ Type, Text string }
	if json.Unmarshal(r.Message.Content, &text) == nil || json.Unmarshal(r.Message.Content, &blocks) != nil {
		return text, false
	}
	for _, block := range blocks {
		text += block.Text
		toolResult = toolResult || block.Type == "tool_result"
	}
	return text, toolResult
}

// blockReason returns why a hook blocked a prompt, or "" if the record is about something else.
func (r record) blockReason() string {
	if r.PromptSubmitEnding == nil || !strings.HasSuffix(r.PromptSubmitEnding.Ending.Kind, "_by_hook") {
		return ""
	}
	reason := cmp.Or(strings.TrimSpace(r.PromptSubmitEnding.Ending.Reason), "it gave no reason")
	return "a UserPromptSubmit hook blocked the message: " + reason
}

// TurnSince reads how a turn ended from the session's transcript.
func (Plugin) TurnSince(session string, since time.Time, getenv func(string) string) (plugins.Outcome, bool) {
	path, found := findTranscript(session, getenv)
	if !found {
		return plugins.Outcome{}, false
	}
	t := turn{since: since.Truncate(time.Millisecond)} // as exact as the timestamps
	for line := range kit.Lines(path) {
		var r record
		if json.Unmarshal(line, &r) == nil && !r.IsSidechain {
			t.apply(r)
		}
		if t.isOver {
			break
		}
	}
	return t.outcome, t.outcome.Ending != ""
}

// turn is the state of one turn while its records are read in order. An answer is not final
// until the turn is over, since a Stop hook can make the turn continue.
type turn struct {
	since            time.Time
	hasBegun, isOver bool
	// hasWaited means that the turn has waited for a subagent, whose report continues it.
	hasWaited bool
	// messageID identifies the model's last message, and hasText means that this message has had
	// text.
	messageID string
	hasText   bool
	// reply is the answer so far. isCut means that its last message reached the limit on output
	// tokens, so that the next message continues it. isSplit means that any of its messages did.
	reply          string
	isCut, isSplit bool
	outcome        plugins.Outcome
}

// localCommand matches the records of a slash command or a shell command, which have the type
// "user" but are no prompts.
var localCommand = kit.Pattern(`^<(?:command-name|local-command-\w+|bash-input)>`)

// apply updates the turn with the next record.
func (t *turn) apply(r record) {
	if !t.hasBegun && r.Timestamp.Before(t.since) {
		return
	}
	text, toolResult := r.text()
	isInterrupt := r.Type == "user" && strings.HasPrefix(text, "[Request interrupted by user")
	isGenerated := isInterrupt || toolResult || r.IsMeta || r.IsCompactSummary
	isPrompt := r.Type == "user" && !isGenerated && !localCommand().MatchString(text)
	switch {
	// A blocked prompt has no record of its own. If the turn has already called the model, the
	// blocked prompt is another one, which a person typed meanwhile.
	case r.blockReason() != "" && t.messageID == "" && t.outcome.Ending == "":
		t.outcome = plugins.Outcome{Ending: types.EndFailed, Error: r.blockReason(), Forgotten: !r.PromptSubmitEnding.PromptKept}
		t.isOver = true
	case !t.hasBegun:
		t.hasBegun = isPrompt
	case isPrompt && t.hasWaited && notification().MatchString(text):
		t.outcome = plugins.Outcome{}
	case r.Subtype == "turn_duration" && r.PendingBackgroundAgentCount > 0:
		t.hasWaited = true
	case isInterrupt, isPrompt && t.outcome.Ending == "": // Esc before the first byte leaves no record
		t.outcome = plugins.Outcome{Ending: types.EndInterrupted}
		t.isOver = true
	case isPrompt, r.Subtype == "turn_duration":
		t.isOver = true
	case r.IsAPIErrorMessage:
		t.outcome = errorOutcome(r.Error, text)
	case r.Type == "user" && strings.HasPrefix(text, "Stop hook feedback"):
		t.outcome = plugins.Outcome{}
	case toolResult:
		t.isCut = false
		t.isSplit = false
	case r.Type == "assistant":
		t.applyAssistant(r, text)
	}
}

// applyAssistant adds one block of the model's message. Each block has a record of its own.
func (t *turn) applyAssistant(r record, text string) {
	switch {
	case r.Message.ID != t.messageID:
		t.messageID = r.Message.ID
		t.outcome = plugins.Outcome{}
		if !t.isCut {
			t.reply = ""
			t.isSplit = false
		}
		t.hasText = false
	case t.hasText && text != "":
		t.reply += "\n"
	}
	t.reply += text
	t.hasText = t.hasText || text != ""
	t.isCut = r.Message.StopReason == "max_tokens"
	t.isSplit = t.isSplit || t.isCut
	t.outcome.Reply = strings.TrimSpace(t.reply)
	if r.Message.StopReason == "end_turn" || r.Message.StopReason == "stop_sequence" {
		t.outcome.Ending = types.EndAnswered
	}
}
