package proxy

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// minSecretLength keeps a value such as "true" from being masked all over a prompt.
const minSecretLength = 8

var credentialName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)auth(orization)?$|token$|secret|passw|credential|signature|^sig$|^key$|(api|access|subscription)[-_]?key`)
})

// credentials returns the values that authenticate a request, so that they can
// be masked where a prompt or an answer repeats them.
func credentials(r *http.Request) (values []string) {
	for _, fields := range []map[string][]string{r.Header, r.URL.Query()} {
		for name, list := range fields {
			if !credentialName().MatchString(name) {
				continue
			}
			for _, value := range list {
				values = append(values, value[strings.LastIndexByte(value, ' ')+1:]) // without "Bearer"
			}
		}
	}
	for _, cookie := range r.Cookies() {
		values = append(values, cookie.Value)
	}
	if _, password, ok := r.BasicAuth(); ok {
		values = append(values, password)
	}
	return slices.DeleteFunc(values, func(value string) bool { return len(value) < minSecretLength })
}
