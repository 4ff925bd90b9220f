package codex

import (
	"github.com/tidwall/gjson"

	"crux/pkg/types"
)

// Usage adds up a conversation's transcript and those of its subagents.
func (Plugin) Usage(session string, getenv func(string) string) (types.Usage, bool) {
	current, found := findTranscript(session, getenv)
	if !found {
		return types.Usage{}, false
	}
	usage := types.Usage{Models: map[string]types.Tokens{}}
	for _, path := range findTranscripts("", getenv) {
		if threadOf(path) < session {
			continue // ids begin with the time, and a subagent starts after its parent
		}
		context, window := addUsage(usage.Models, path, session)
		if path == current {
			usage.Context = context
			usage.Window = window
		}
	}
	return usage, true
}

// addUsage adds a transcript's tokens to models, if it belongs to the session. It returns how
// many tokens its context holds, and how many fit.
func addUsage(models map[string]types.Tokens, path, session string) (context, window int64) {
	var model string
	thread := threadOf(path)
	isFirst := true
	for r := range records(path) {
		payload := r.Get("payload")
		if isFirst && payload.Get("session_id").Str != session {
			return 0, 0
		}
		isFirst = false
		switch r.Get("type").Str {
		case "turn_context":
			model = payload.Get("model").Str
		case "token_usage_record":
			// A fork's transcript may repeat its parent's records.
			owner := payload.Get("thread_id").Str
			if owner == "" || owner == thread {
				models[model] = models[model].Plus(parseTokens(payload.Get("usage")))
			}
		default:
			if payload.Get("type").Str == "token_count" && payload.Get("info").IsObject() {
				context = payload.Get("info.last_token_usage.total_tokens").Int()
				window = payload.Get("info.model_context_window").Int()
			}
		}
	}
	return context, window
}

// parseTokens reads the counts of one response. Codex's input_tokens include the cached ones.
func parseTokens(usage gjson.Result) types.Tokens {
	tokens := types.Tokens{
		Output:     usage.Get("output_tokens").Int(),
		CacheRead:  usage.Get("cached_input_tokens").Int(),
		CacheWrite: usage.Get("cache_write_input_tokens").Int(),
	}
	tokens.Input = max(usage.Get("input_tokens").Int()-tokens.CacheRead-tokens.CacheWrite, 0)
	return tokens
}
