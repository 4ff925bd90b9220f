package codex

import (
	"iter"
	"time"

	"github.com/tidwall/gjson"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// records yields the lines of a transcript that are valid JSON. The last may be half written.
func records(path string) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		for line := range kit.Lines(path) {
			record := kit.ParseJSON(line)
			if record.IsObject() && !yield(record) {
				return
			}
		}
	}
}

// TurnSince reads how a turn ended from the session's transcript. If no turn has begun since
// that time, it takes the one that was running: crux notices a person's turn only after its
// start, and Codex adds a prompt to a running turn.
func (Plugin) TurnSince(session string, since time.Time, getenv func(string) string) (plugins.Outcome, bool) {
	path, found := findTranscript(session, getenv)
	if !found {
		return plugins.Outcome{}, false
	}
	since = since.Truncate(time.Millisecond) // as exact as the timestamps
	var outcome plugins.Outcome
	// isUnanswered means that a prompt began the turn, and the model has not yet answered a request.
	var hasBegun, isUnanswered bool
	for r := range records(path) {
		if r.Get("type").Str != "event_msg" || r.Get("timestamp").Time().Before(since) {
			continue
		}
		event := r.Get("payload")
		switch event.Get("type").Str {
		case "task_started":
			outcome = plugins.Outcome{}
			hasBegun = true
			isUnanswered = event.Get("turn_attribution.turn_trigger").Str == "user"
		case "token_count":
			isUnanswered = false
		case "turn_aborted", "task_complete":
			outcome = outcomeOf(event)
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

// outcomeOf reads the event that ends a turn.
func outcomeOf(event gjson.Result) plugins.Outcome {
	message := event.Get("error.message").Str
	switch {
	case event.Get("type").Str == "turn_aborted":
		return plugins.Outcome{Ending: types.EndInterrupted}
	case !event.Get("error").IsObject():
		return plugins.Outcome{Ending: types.EndAnswered, Reply: event.Get("last_agent_message").Str}
	case event.Get("error.codex_error_info").Str == "usage_limit_exceeded":
		return plugins.Outcome{Ending: types.EndLimited, Error: message}
	}
	return plugins.Outcome{Ending: classifyError(message), Error: message}
}
