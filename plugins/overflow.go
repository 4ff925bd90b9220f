package plugins

import (
	"regexp"
	"strings"
	"sync"
)

// The agents mostly pass on the words of the model's API, so one list serves them all.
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

// TooLong reports whether the error of a failed turn says that the conversation no
// longer fits the model. An agent compacts it first if it can, so only a new one helps.
func TooLong(text string) bool {
	return overflowPattern().MatchString(joinLines(text, " "))
}
