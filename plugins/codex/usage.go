package codex

import "crux/pkg/types"

// tokens are the counts of one response. Input includes the cached ones.
type tokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cached_input_tokens"`
	CacheWrite int64 `json:"cache_write_input_tokens"`
	Output     int64 `json:"output_tokens"`
	Total      int64 `json:"total_tokens"`
}

// Usage adds up a conversation's transcript and those of its subagents.
func (Plugin) Usage(session string, getenv func(string) string) (types.Usage, bool) {
	path, found := findTranscript(session, getenv)
	if !found {
		return types.Usage{}, false
	}
	usage := types.Usage{Models: map[string]types.Tokens{}}
	for _, other := range findTranscripts("", getenv) {
		if threadOf(other) < session {
			continue // ids begin with the time, and a subagent is younger
		}
		if launch, window := addUsage(usage.Models, other, session); other == path {
			usage.Context = launch
			usage.Window = window
		}
	}
	return usage, true
}

// addUsage counts a transcript if it belongs to the session, and returns how full its context is.
func addUsage(models map[string]types.Tokens, path, session string) (launch, window int64) {
	var model string
	first := true
	for r := range records(path) {
		switch p := r.Payload; {
		case first && p.Session != session:
			return 0, 0
		case r.Type == "turn_context":
			model = p.Model
		// A fork's transcript may repeat its parent's records.
		case r.Type == "token_usage_record" && (p.Thread == "" || p.Thread == threadOf(path)):
			used := p.Usage
			models[model] = models[model].Plus(types.Tokens{
				Input: max(used.Input-used.CacheRead-used.CacheWrite, 0), Output: used.Output, CacheRead: used.CacheRead, CacheWrite: used.CacheWrite,
			})
		case p.Type == "token_count" && p.Info != nil:
			launch = p.Info.Last.Total
			window = p.Info.Window
		}
		first = false
	}
	return launch, window
}
