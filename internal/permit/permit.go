// Package permit applies `allow` for an agent that has a hook for permission
// requests, but no rules of its own that can be set for one launch.
package permit

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Granted is what such a hook prints to let a request through. Printing nothing
// leaves the request to a person.
const Granted = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}`

// Allows reports whether a hook's payload asks for an allowed Command.
func Allows(allowed []string, payload []byte) bool {
	var request struct {
		Tool  string `json:"tool_name"`
		Input struct {
			Command string `json:"command"`
		} `json:"tool_input"`
	}
	return json.Unmarshal(payload, &request) == nil && request.Tool == "Bash" && Command(allowed, request.Input.Command)
}

// Command reports whether a line for a shell is one command that starts with
// the words of an allowed one. Any character that a shell could read as more
// than text means no, so that nothing can ride along.
func Command(allowed []string, line string) bool {
	if !regexp.MustCompile(`^[\w ./:=@,+%-]+$`).MatchString(line) {
		return false
	}
	words := strings.Fields(line)
	return slices.ContainsFunc(allowed, func(command string) bool {
		start := strings.Fields(command)
		return len(start) > 0 && len(start) <= len(words) && slices.Equal(words[:len(start)], start)
	})
}
