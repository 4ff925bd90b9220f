package config

import (
	"fmt"
	"strings"
)

// Problem is one fault in the file, or in a CRUX_* variable: File is then the
// variable's name and Line is 0.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Problems is every fault that one Load found, in line order.
type Problems []Problem

// Error gives a line for each problem: `FILE:LINE: what, and how to fix it`.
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
