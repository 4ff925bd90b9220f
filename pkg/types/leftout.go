package types

import (
	"fmt"
	"strings"
)

// LeftOut is something that a task's commit does not have: a file, a folder with a final
// slash, a stash or a branch.
type LeftOut struct {
	Path string `json:"path"`
	// Reason is a phrase, such as "a secret".
	Reason string `json:"reason"`
}

// String gives the path with its reason, as in ".env (a secret)".
func (l LeftOut) String() string { return l.Path + " (" + l.Reason + ")" }

// ListLeftOut names at most so many, with a separator between them, and counts the rest.
func ListLeftOut(all []LeftOut, most int, separator string) string {
	var items []string
	for _, left := range all[:min(len(all), most)] {
		items = append(items, strings.ReplaceAll(left.String(), "\n", `\n`))
	}
	if len(all) > most {
		items = append(items, fmt.Sprint(len(all)-most, " more"))
	}
	return strings.Join(items, separator)
}
