package mockapi

import (
	"encoding/json"
	"regexp"
	"strings"
)

type responsesRequest struct {
	Model, Instructions string
	Tools               []responsesTool
	Input               []responsesItem
	// Text has a format when Codex asks for a title.
	Text struct{ Format any }
}

type responsesItem struct {
	Type, Role string
	// Arguments is the input of a function call, and Input that of a tool that takes plain text.
	Arguments, Input string
	Content, Output  responsesContent
	// For its current models, Codex lists the tools here instead of in the request.
	Tools []responsesTool
}

// responsesContent is a text, or a list of parts. A subagent's task is in the part
// that a real API would have encrypted.
type responsesContent string

func (c *responsesContent) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(c)) == nil {
		return nil
	}
	var parts []struct {
		Text      string
		Encrypted string `json:"encrypted_content"`
	}
	err := json.Unmarshal(data, &parts)
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Text + part.Encrypted
	}
	*c = responsesContent(strings.Join(texts, "\n"))
	return err
}

// subagentTask opens the message that starts a subagent's turn.
const subagentTask = "Message Type: NEW_TASK"

// escalation asks Codex to run a command outside its sandbox. The model is told
// of it only if Codex may ask a person.
const escalation = "require_escalated"

var (
	// codexNote matches the text that Codex adds in the user's name.
	codexNote      = regexp.MustCompile(`^(?:<(?:environment_context|turn_aborted|user_shell_command|subagent_notification|skill)>|# AGENTS\.md|Another language model)`)
	sandboxRefusal = regexp.MustCompile(`Read-only file system|Operation not permitted|Permission denied`)
	runningScript  = regexp.MustCompile(`^Script running with cell ID (\S+)`)
)

// followUp is what a model would do next if the last result shows that its call is not finished.
type followUp struct {
	// escalate repeats a command outside the sandbox, which refused it.
	escalate bool
	// cell names a script that still runs, and must be waited for.
	cell string
}

func (r responsesRequest) offeredTools() toolSet {
	offered := readTools(r.Tools, "")
	for _, item := range r.Input {
		offered = append(offered, readTools(item.Tools, "")...)
	}
	return offered
}

func (r responsesRequest) toRequest() (request Request, next followUp) {
	request = Request{Model: r.Model, System: r.Instructions, Tools: r.offeredTools().names()}
	request.IsSide = len(request.Tools) == 0 || r.Text.Format != nil
	var sandboxed bool
	for _, item := range r.Input {
		entry := Entry{Role: item.Role, Text: string(item.Content)}
		switch {
		case strings.HasSuffix(item.Type, "_call"):
			if next.cell == "" {
				input := item.Arguments + item.Input
				sandboxed = strings.Contains(input, `"cmd"`) && !strings.Contains(input, escalation)
			}
			continue
		case strings.HasSuffix(item.Type, "_call_output"):
			entry = Entry{Role: "tool", Text: string(item.Output)}
			wasRefused := sandboxed && sandboxRefusal.MatchString(entry.Text)
			next = followUp{escalate: wasRefused && strings.Contains(request.System, escalation)}
			if groups := runningScript.FindStringSubmatch(entry.Text); groups != nil {
				next.cell = groups[1]
			}
			if next == (followUp{}) {
				request.Results = append(request.Results, entry.Text)
			}
		case item.Role == "developer":
			request.System += "\n" + entry.Text
			continue
		case item.Role == "user" && codexNote.MatchString(entry.Text):
			entry.Role = "note"
		case item.Role == "user", strings.HasPrefix(entry.Text, subagentTask):
			entry.Role = "user"
			request.Text = entry.Text
			request.Results = nil
			next = followUp{}
		}
		request.History = append(request.History, entry)
	}
	return request, next
}
