package opencode

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

// message is a prompt, or one step of the model's work on it.
type message struct {
	Role, Agent, Finish string
	Time                struct{ Created, Completed int64 }
	Error               *storedError
	Parts               []part
}

type part struct {
	Type, Text      string
	Synthetic, Auto bool
	State           struct{ Status string }
}

type storedError struct {
	Name string
	Data struct {
		Message         string
		StatusCode      int
		IsRetryable     bool
		ResponseHeaders map[string]string
	}
}

// TurnSince returns how the first turn that began at or after the given time ended.
func (Plugin) TurnSince(session string, since time.Time, getenv func(string) string) (plugins.Outcome, bool) {
	return turnSince(storePath(getenv), session, since)
}

func turnSince(store, session string, since time.Time) (plugins.Outcome, bool) {
	messages := query[message](store, `
		SELECT json_set(data, '$.parts', json((
			SELECT json_group_array(json_remove(data, '$.state.input', '$.state.output', '$.state.metadata', '$.url'))
			FROM (SELECT data FROM part WHERE message_id = m.id ORDER BY id))))
		FROM message m WHERE session_id = ? AND time_created >= ? ORDER BY time_created, id`, session, since.UnixMilli())
	first := slices.IndexFunc(messages, func(m message) bool { return m.Role == "user" })
	if first < 0 {
		return plugins.Outcome{}, false
	}
	last, replies := scanTurn(messages[first+1:])
	switch {
	case last.Time.Completed == 0:
		return plugins.Outcome{}, false
	case last.Error != nil:
		return last.Error.outcome(), true
	case last.isAnswer() || messages[first].text() == "": // or a command of OpenCode's own
		return plugins.Outcome{Ending: types.EndAnswered, Reply: strings.Join(replies, "\n\n"), Cut: last.cut()}, true
	case last.Finish == "" || slices.ContainsFunc(last.Parts, func(p part) bool { return p.State.Status == "error" }):
		// Stopped while it waited to retry, or a tool was refused.
		return plugins.Outcome{Ending: types.EndInterrupted}, true
	}
	return plugins.Outcome{}, false
}

// scanTurn returns a turn's last step and its answers. A turn continues through a compaction,
// and through prompts that were queued while it ran.
func scanTurn(messages []message) (last message, replies []string) {
	for _, m := range messages {
		switch {
		case slices.ContainsFunc(m.Parts, func(p part) bool { return p.Type == "compaction" && p.Auto }):
			last = message{}
		case m.Role == "user":
			over := last.isAnswer() || last.Time.Completed > 0 && m.Time.Created > last.Time.Completed
			if over && last.Agent != "compaction" {
				return last, replies
			}
		default:
			last = m
			if m.isAnswer() && m.Agent != "compaction" && m.text() != "" {
				replies = append(replies, m.text())
			}
		}
	}
	return last, replies
}

func (m message) isAnswer() bool {
	return m.Finish != "" && m.Finish != "tool-calls" && m.Finish != "unknown"
}

func (m message) cut() types.Cut {
	switch m.Finish {
	case "length":
		return types.CutByTokens
	case "content-filter":
		return "a content filter stopped the model"
	}
	return ""
}

func (m message) text() string {
	var texts []string
	for _, p := range m.Parts {
		if p.Type == "text" && !p.Synthetic && p.Text != "" {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

func (e storedError) outcome() plugins.Outcome {
	outcome := plugins.Outcome{Ending: types.EndFailed, Error: cmp.Or(e.Data.Message, e.Name)}
	status := e.Data.StatusCode
	switch {
	case e.Name == "MessageAbortedError":
		return plugins.Outcome{Ending: types.EndInterrupted}
	case status == http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(e.Data.ResponseHeaders["retry-after"])
		outcome.Ending = types.EndLimited
		outcome.Wait = time.Duration(seconds) * time.Second
	case status >= http.StatusInternalServerError || e.Data.IsRetryable:
		outcome.Ending = types.EndUnreachable
	case status == 0 && e.Name != "ContextOverflowError":
		outcome.Ending = classifyError(outcome.Error)
	}
	return outcome
}
