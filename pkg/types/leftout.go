package types

import (
	"fmt"
	"strings"
)

// LeftOut is something that an agent made but that its task's commit does not include:
// a file, a folder (with a trailing slash), a stash or a branch.
type LeftOut struct {
	Path string `json:"path"`
	// Reason is a phrase, such as "a secret".
	Reason string `json:"reason"`
}

// String gives the path with its reason, as in ".env (a secret)".
func (l LeftOut) String() string { return l.Path + " (" + l.Reason + ")" }

// ListLeftOut joins at most limit items with a separator, and counts the rest.
func ListLeftOut(all []LeftOut, limit int, separator string) string {
	var items []string
	for _, left := range all[:min(len(all), limit)] {
		items = append(items, strings.ReplaceAll(left.String(), "\n", `\n`))
	}
	if len(all) > limit {
		items = append(items, fmt.Sprint(len(all)-limit, " more"))
	}
	return strings.Join(items, separator)
}
