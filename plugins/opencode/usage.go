package opencode

import "crux/pkg/types"

// Usage adds up the model's answers in a session and in those of its subagents.
func (Plugin) Usage(session string, getenv func(string) string) (types.Usage, bool) {
	answers := query[struct {
		Session, ModelID string
		Summary          bool
		Tokens           struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		}
	}](storePath(getenv), `
		WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT s.id FROM session s JOIN family ON s.parent_id = family.id)
		SELECT json_set(data, '$.session', session_id) FROM message
		WHERE session_id IN family AND data ->> 'role' = 'assistant' ORDER BY time_created, id`, session)
	usage := types.Usage{Models: map[string]types.Tokens{}}
	for _, answer := range answers {
		t := answer.Tokens
		tokens := types.Tokens{Input: t.Input, Output: t.Output + t.Reasoning, CacheRead: t.Cache.Read, CacheWrite: t.Cache.Write}
		if tokens.Total() == 0 {
			continue
		}
		usage.Models[answer.ModelID] = usage.Models[answer.ModelID].Plus(tokens)
		switch {
		case answer.Session != session:
		case answer.Summary:
			usage.Context = t.Output // a compaction replaces what it read
		default:
			usage.Context = tokens.Total()
		}
	}
	return usage, len(answers) > 0
}
