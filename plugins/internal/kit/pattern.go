// Package kit holds what the Go adapters share.
package kit

import (
	"regexp"
	"sync"
)

// Pattern compiles on first use, so that commands which do not need it start fast.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
