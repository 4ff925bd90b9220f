package mockapi

import (
	"regexp"
	"strings"
)

type responsesRequest struct {
	Model, Instructions string
	Tools               []responsesTool
	Input               []struct {
		Type, Role, Arguments string
		Content, Output       blocks
	}
	// Text has a format when Codex asks for a title.
	Text struct{ Format any }
}

// responsesTool is a tool, or a namespace of them.
type responsesTool struct {
	Name  string
	Tools []responsesTool
}

// escalation asks Codex to run a command outside its sandbox. The model is told
// of it only if Codex may ask a person.
const escalation = "require_escalated"

var (
	// codexNote matches the text that Codex adds in the user's name.
	codexNote      = regexp.MustCompile(`^(?:<(?:environment_context|turn_aborted|user_shell_command|subagent_notification|skill)>|# AGENTS\.md|Another language model)`)
	sandboxRefusal = regexp.MustCompile(`Read-only file system|Operation not permitted|Permission denied`)
)

// neutral also reports whether to escalate. As a model would, the mock first
// tries a command in the sandbox, and repeats it outside if that refused it.
func (r responsesRequest) neutral() (request Request, escalate bool) {
	request = Request{Model: r.Model, System: r.Instructions, Side: len(r.Tools) == 0 || r.Text.Format != nil}
	for _, tool := range r.Tools {
		if len(tool.Tools) == 0 {
			request.Tools = append(request.Tools, tool.Name)
		}
		for _, inner := range tool.Tools {
			request.Tools = append(request.Tools, tool.Name+"."+inner.Name)
		}
	}
	var sandboxed bool
	for _, item := range r.Input {
		entry := Entry{Role: item.Role, Text: item.Content.text()}
		switch {
		case item.Type == "function_call":
			sandboxed = strings.Contains(item.Arguments, `"cmd"`) && !strings.Contains(item.Arguments, escalation)
			continue
		case item.Type == "function_call_output":
			entry = Entry{Role: "tool", Text: item.Output.text()}
			escalate = sandboxed && sandboxRefusal.MatchString(entry.Text) && strings.Contains(request.System, escalation)
			if !escalate {
				request.Results = append(request.Results, entry.Text)
			}
		case item.Role == "developer":
			request.System += "\n" + entry.Text
			continue
		case item.Role == "user" && codexNote.MatchString(entry.Text):
			entry.Role = "note"
		case item.Role == "user":
			request.Text, request.Results, escalate = entry.Text, nil, false
		}
		request.History = append(request.History, entry)
	}
	return request, escalate
}
