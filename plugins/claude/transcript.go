package claude

import (
	"bufio"
	"cmp"
	"encoding/json"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crux/plugins/internal/kit"

	"crux/pkg/types"
	"crux/plugins"
)

func configDir(getenv func(string) string) string {
	return cmp.Or(getenv("CLAUDE_CONFIG_DIR"), filepath.Join(getenv("HOME"), ".claude"))
}

// findTranscript looks in every project's folder, because their names are the
// working folders' paths, mangled and shortened by rules that are not published.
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
	for line := range transcriptLines(path) {
		var r record
		if json.Unmarshal(line, &r) == nil && !r.IsSidechain && slices.Contains([]string{"user", "assistant", "system"}, r.Type) {
			return true
		}
	}
	return false
}

// transcriptLines yields lines of any length, and none if the file cannot be read.
func transcriptLines(path string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		file, err := os.Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		for reader := bufio.NewReader(file); ; {
			if line, err := reader.ReadBytes('\n'); !yield(line) || err != nil {
				return
			}
		}
	}
}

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

// text returns the record's words, and whether it holds a tool's result.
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

// blockReason returns why a hook kept a prompt from the model, if the record tells of that.
func (r record) blockReason() string {
	if r.PromptSubmitEnding == nil || !strings.HasSuffix(r.PromptSubmitEnding.Ending.Kind, "_by_hook") {
		return ""
	}
	return "a UserPromptSubmit hook blocked the message: " + cmp.Or(strings.TrimSpace(r.PromptSubmitEnding.Ending.Reason), "it gave no reason")
}

// TurnSince reads how a turn ended from the session's transcript.
func (Plugin) TurnSince(session string, since time.Time, getenv func(string) string) (plugins.Outcome, bool) {
	path, found := findTranscript(session, getenv)
	if !found {
		return plugins.Outcome{}, false
	}
	t := turn{since: since.Truncate(time.Millisecond)} // as exact as the timestamps
	for line := range transcriptLines(path) {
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

// turn follows one turn through a transcript. An answer is not final until the
// turn is over, since a Stop hook can make it go on.
type turn struct {
	since            time.Time
	hasBegun, isOver bool
	// hasWaited says that the turn has waited for a subagent, whose report makes it go on.
	hasWaited bool
	// messageID is the model's last, and spoke says that it has had text.
	messageID string
	hasText   bool
	// reply is the text of the answer so far. cut says that its last message reached the limit
	// on tokens, so that the next goes on with it, and pieced that any of its messages did.
	reply          string
	isCut, isSplit bool
	outcome        plugins.Outcome
}

// localCommand matches what a slash command or a shell command leaves in the user's name.
var localCommand = kit.Pattern(`^<(?:command-name|local-command-\w+|bash-input)>`)

func (t *turn) apply(r record) {
	if !t.hasBegun && r.Timestamp.Before(t.since) {
		return
	}
	text, toolResult := r.text()
	interrupt := r.Type == "user" && strings.HasPrefix(text, "[Request interrupted by user")
	prompt := r.Type == "user" && !interrupt && !toolResult && !r.IsMeta && !r.IsCompactSummary && !localCommand().MatchString(text)
	switch {
	// A blocked prompt leaves no line of its own. In a turn that has asked the model,
	// it is a further prompt, which a person typed meanwhile.
	case r.blockReason() != "" && t.messageID == "" && t.outcome.Ending == "":
		t.outcome = plugins.Outcome{Ending: types.EndFailed, Error: r.blockReason(), Forgotten: !r.PromptSubmitEnding.PromptKept}
		t.isOver = true
	case !t.hasBegun:
		t.hasBegun = prompt
	case prompt && t.hasWaited && notification().MatchString(text):
		t.outcome = plugins.Outcome{}
	case r.Subtype == "turn_duration" && r.PendingBackgroundAgentCount > 0:
		t.hasWaited = true
	case interrupt, prompt && t.outcome.Ending == "": // Esc before the first byte leaves no mark
		t.outcome = plugins.Outcome{Ending: types.EndInterrupted}
		t.isOver = true
	case prompt, r.Subtype == "turn_duration":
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

// applyAssistant takes a block of the model's message, each of which has a line of its own.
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
