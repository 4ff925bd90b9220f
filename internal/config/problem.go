package config

import (
	"fmt"
	"strings"
)

// Problem is one mistake in the file or in a CRUX_* variable. For a variable, File is its
// name and Line is 0.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Problems is every mistake that one Load found, in line order.
type Problems []Problem

// Error returns a line for each problem: `FILE:LINE: what is wrong; how to fix it`.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
		if p.Line == 0 {
			lines[i] = p.File + ": " + p.Message
		}
	}
	return strings.Join(lines, "\n")
}
