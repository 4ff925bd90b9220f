package host

import (
	"errors"
	"regexp"
	"sync"

	"crux/internal/connector/session"
	"crux/pkg/types"
)

// beforeStatus matches what precedes an HTTP status code in an error.
const beforeStatus = `(?:^\s*|\b(?:status|code|http|error)\b\W{0,4}(?:code\W{0,4})?)`

var (
	luaPositionPattern = lazyRegexp(`\S+\.lua:\d+:`)

	limitPattern = lazyRegexp(`(?i)\brate[ _-]?limit|\busage[ _]?limit|\btoo many requests\b|\bresource[ _]exhausted\b|` +
		`\bquota (?:exceeded|will reset)|\b(?:exceeded|exhausted) your (?:\w+ )?(?:quota|capacity)|` +
		`\byou['’]ve (?:hit|reached) your\b.*\blimit\b|\b(?:\d+-hour|daily|weekly|session) limit reached\b|` +
		beforeStatus + `429\b`)

	networkPattern = lazyRegexp(`(?i)\boverloaded|\b(?:service unavailable|bad gateway|gateway time-?out|internal server error)\b|` +
		`\b(?:connection (?:error|refused|reset)|unable to connect|cannot connect to|` +
		`fetch failed|stream disconnected|error sending request)\b|` +
		`\b(?:ECONN[A-Z]+|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|E[A-Z]+UNREACH)\b|` + beforeStatus + `5(?:0[0234]|29)\b`)
)

// lazyRegexp compiles a pattern on first use, so that it does not slow the start of every command.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// classifyError tells a rate limit and a network problem from other errors. It goes by the
// error's text, which is all that a script provides. Replies are never classified.
func classifyError(err error) types.Ending {
	message := luaPositionPattern().ReplaceAllString(err.Error(), "") // or rate-limit.lua, or line 429, would count
	switch {
	case errors.As(err, new(session.NoRetryError)):
		return types.EndFailed // the agent may have acted on the prompt, and the text is not from a model's API
	case limitPattern().MatchString(message):
		return types.EndLimited
	case networkPattern().MatchString(message):
		return types.EndUnreachable
	}
	return types.EndFailed
}
