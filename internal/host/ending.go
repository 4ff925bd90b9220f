package host

import (
	"regexp"
	"sync"

	"crux/pkg/types"
)

var wordings = sync.OnceValue(func() (w struct{ place, page, limit, network *regexp.Regexp }) {
	w.place = regexp.MustCompile(`\S+\.lua:\d+:`)
	// The errors in which internal/browser and praxis.devtools quote a selector, a URL or an exception.
	w.page = regexp.MustCompile(`the page's script threw |the page showed no finished answer in '|the page was still writing an earlier |` +
		`the page did not load, |the selector "|" is not a valid CSS selector|no (?:input|enabled button) matches '|the input '.*' at |` +
		`the prompt did not stay in '|cannot load \S+: net::`)
	const status = `(?:^\s*|\b(?:status|code|http|error)\b\W{0,4}(?:code\W{0,4})?)`
	w.limit = regexp.MustCompile(`(?i)\brate[ _-]?limit|\busage[ _]?limit|\btoo many requests\b|\bresource[ _]exhausted\b|` +
		`\bquota (?:exceeded|will reset)|\b(?:exceeded|exhausted) your (?:\w+ )?(?:quota|capacity)|` +
		`\byou['’]ve (?:hit|reached) your\b.*\blimit\b|\b(?:\d+-hour|daily|weekly|session) limit reached\b|` + status + `429\b`)
	w.network = regexp.MustCompile(`(?i)\boverloaded|\b(?:service unavailable|bad gateway|gateway time-?out|internal server error)\b|` +
		`\b(?:connection (?:error|refused|reset)|unable to connect|cannot connect to|fetch failed|stream disconnected|error sending request)\b|` +
		`\b(?:ECONN[A-Z]+|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|E[A-Z]+UNREACH)\b|` + status + `5(?:0[0234]|29)\b`)
	return w
})

// endingOf tells the kinds of error apart by their words, which are all that a
// script gives. A reply is never judged.
func endingOf(message string) types.Ending {
	w := wordings()
	message = w.place.ReplaceAllString(message, "") // neither a file's name nor line 429 is a limit
	switch {
	case w.page.MatchString(message):
		return types.EndFailed // the page may have the prompt already, and the quoted words are no model's
	case w.limit.MatchString(message):
		return types.EndLimited
	case w.network.MatchString(message):
		return types.EndUnreachable
	}
	return types.EndFailed
}
