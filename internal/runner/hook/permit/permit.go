// Package permit applies `allow` for an agent that asks crux about a command,
// because it has no rules of its own that can be set for one launch.
package permit

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Granted is what a PermissionRequest hook prints to let a request through.
// Printing nothing leaves the request to a person.
const Granted = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}`

// The parser recurses, so a line that could exhaust its stack goes to a person.
const maxLine = 64 << 10

// Rules say what an agent may run unasked.
type Rules struct {
	// Commands may each be followed by any further arguments.
	Commands []string
	// Dir is the agent's folder. The commands may run there, or below it.
	Dir string
}

// AllowsRequest reports whether a PermissionRequest hook's payload asks for an allowed line.
func (r Rules) AllowsRequest(payload []byte) bool {
	var request struct {
		Dir   string `json:"cwd"`
		Tool  string `json:"tool_name"`
		Input struct {
			Command string `json:"command"`
		} `json:"tool_input"`
	}
	if json.Unmarshal(payload, &request) != nil || request.Tool != "Bash" {
		return false
	}
	r.Dir = cmp.Or(r.Dir, request.Dir)
	return r.Allows(request.Input.Command, request.Dir)
}

// Allows reports whether a line for a shell runs an allowed command, and does nothing
// else that needs a person. It starts in dir, or in the agent's folder if that is "".
// Syntax that is not known to be harmless means no.
func (r Rules) Allows(line, dir string) bool {
	// Shells disagree on what these two characters do.
	if len(line) > maxLine || strings.ContainsAny(line, "\x00\r") {
		return false
	}
	if dir != "" && !Inside(r.Dir, dir) {
		return false
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(line), "")
	if err != nil {
		return false
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Dir, dir)
	}
	s := script{rules: r, dirs: []string{dir}}
	return s.isSafe(file) && s.usesRule
}
