package gemini

import (
	"path/filepath"
	"strings"

	"crux/pkg/types"
)

// contextWindow is the size, in tokens, that Gemini CLI assumes for every Gemini model.
const contextWindow = 1 << 20

// Usage adds up the tokens in a conversation's transcript and in its subagents'.
func (Plugin) Usage(session string, getenv func(string) string) (types.Usage, bool) {
	transcript := findTranscript(chatFolders(getenv), session)
	if transcript == "" {
		return types.Usage{}, false
	}
	usage := types.Usage{Models: map[string]types.Tokens{}}
	counted := map[string]bool{}
	for _, path := range append(listFiles(filepath.Join(filepath.Dir(transcript), session), "", ".jsonl"), transcript) {
		for _, r := range readRecords(path, false) {
			if r.Tokens == nil || counted[r.ID] {
				continue
			}
			counted[r.ID] = true
			t := r.Tokens // its input includes what was cached
			tokens := types.Tokens{Input: t.Input - t.Cached + t.Tool, Output: t.Output + t.Thoughts, CacheRead: t.Cached}
			usage.Models[r.Model] = usage.Models[r.Model].Plus(tokens)
			if path == transcript {
				usage.Context = t.Input + t.Output
				usage.Window = 0
				if strings.HasPrefix(r.Model, "gemini") {
					usage.Window = contextWindow
				}
			}
		}
	}
	return usage, true
}
