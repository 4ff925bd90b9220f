package plugins

import (
	"regexp"
	"strings"
	"sync"
)

// overflowPattern serves all agents, as they mostly repeat the error of the model's API.
var overflowPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join([]string{
		`\b(?:prompt|input|conversation|session)(?: history)? (?:is )?too (?:long|large to compact)\b`,
		`\bcontext limit reached\b`,
		`\bcontext_?(?:length_?exceeded|window_?exceeded|overflow)`,
		`\b(?:exceeds?|exceeded|out of room in) (?:\S+ ){0,3}context (?:window|length|limit)\b`,
		`\bmaximum context length\b`,
		`\binput token count\b.*\bexceeds the maximum\b`,
	}, "|"))
})

// IsContextOverflow reports whether the error of a failed turn says that the conversation no
// longer fits the model. The agent has already tried to compact it, so only a new conversation
// helps.
func IsContextOverflow(text string) bool {
	return overflowPattern().MatchString(joinLines(text, " "))
}
