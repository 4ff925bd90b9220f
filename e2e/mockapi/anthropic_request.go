package mockapi

import (
	"encoding/json"
	"regexp"
	"strings"
)

type anthropicRequest struct {
	Model    string
	Stream   bool
	System   blocks
	Tools    []struct{ Name string }
	Messages []struct {
		Role    string
		Content blocks
	}
}

type block struct {
	Type, Text string
	Content    blocks
}

// blocks is content, which the API takes as a list or as one plain string.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*b = blocks{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(b))
}

func (b blocks) text() string {
	texts := make([]string, len(b))
	for i, block := range b {
		texts[i] = block.Text
	}
	return strings.Join(texts, "\n")
}

// agentNote matches the text that Claude Code adds in the user's name.
var agentNote = regexp.MustCompile(`^\s*(?:<system-reminder>|\[Request interrupted by user|\[Image: source)`)

func (a anthropicRequest) toRequest() Request {
	request := Request{Model: a.Model, System: a.System.text(), IsSide: len(a.Tools) == 0}
	for _, tool := range a.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	for _, message := range a.Messages {
		for _, block := range message.Content {
			entry := Entry{Role: message.Role, Text: block.Text}
			switch {
			case block.Type == "tool_result":
				entry = Entry{Role: "tool", Text: block.Content.text()}
				request.Results = append(request.Results, entry.Text)
			case block.Type != "text":
				continue
			case strings.Contains(block.Text, "</task-notification>"): // the report of background work, which starts a turn
				request.Text = block.Text
				request.Results = nil
			case message.Role == "system" || agentNote.MatchString(block.Text):
				entry.Role = "note"
			case message.Role == "user":
				request.Text = block.Text
				request.Results = nil
			}
			request.History = append(request.History, entry)
		}
	}
	return request
}
