package host

import (
	"errors"
	"regexp"
	"sync"

	"crux/internal/connector/session"
	"crux/pkg/types"
)

var wordings = sync.OnceValue(func() (w struct{ place, limit, network *regexp.Regexp }) {
	w.place = regexp.MustCompile(`\S+\.lua:\d+:`)
	const status = `(?:^\s*|\b(?:status|code|http|error)\b\W{0,4}(?:code\W{0,4})?)`
	w.limit = regexp.MustCompile(`(?i)\brate[ _-]?limit|\busage[ _]?limit|\btoo many requests\b|\bresource[ _]exhausted\b|` +
		`\bquota (?:exceeded|will reset)|\b(?:exceeded|exhausted) your (?:\w+ )?(?:quota|capacity)|` +
		`\byou['’]ve (?:hit|reached) your\b.*\blimit\b|\b(?:\d+-hour|daily|weekly|session) limit reached\b|` + status + `429\b`)
	w.network = regexp.MustCompile(`(?i)\boverloaded|\b(?:service unavailable|bad gateway|gateway time-?out|internal server error)\b|` +
		`\b(?:connection (?:error|refused|reset)|unable to connect|cannot connect to|fetch failed|stream disconnected|error sending request)\b|` +
		`\b(?:ECONN[A-Z]+|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|E[A-Z]+UNREACH)\b|` + status + `5(?:0[0234]|29)\b`)
	return w
})

// classifyError tells the kinds of error apart by their words, which are all that a
// script gives. A reply is never judged.
func classifyError(err error) types.Ending {
	w := wordings()
	message := w.place.ReplaceAllString(err.Error(), "") // neither a file's name nor line 429 is a limit
	switch {
	case errors.As(err, new(session.Fault)):
		return types.EndFailed // the agent may have acted on the prompt, and the quoted words are no model's
	case w.limit.MatchString(message):
		return types.EndLimited
	case w.network.MatchString(message):
		return types.EndUnreachable
	}
	return types.EndFailed
}
