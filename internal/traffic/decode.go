package traffic

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"crux/pkg/types"
)

// Call is a call of a model, in one shape for every API.
type Call struct {
	// API is anthropic, openai-responses, openai-chat or gemini.
	API    string `json:"api"`
	Model  string `json:"model"`
	System string `json:"system"`
	// Entries is the conversation that was sent, and Tools names those that the model was offered.
	Entries []Entry  `json:"entries"`
	Tools   []string `json:"tools"`
	Answer  Entry    `json:"answer"`
	// StopReason is as the API gives it.
	StopReason string `json:"stop_reason"`
	Error      string `json:"error"`
	// Tokens.Input leaves out what was cached, and Output includes thinking.
	Tokens types.Tokens `json:"tokens"`
}

// Entry is one turn of a conversation.
type Entry struct {
	// Role is user, assistant, tool, system or developer.
	Role        string       `json:"role"`
	Text        string       `json:"text"`
	Thinking    string       `json:"thinking"`
	ToolCalls   []ToolCall   `json:"tool_calls"`
	ToolResults []ToolResult `json:"tool_results"`
}

// ToolCall is a model's request to use a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Input is mostly JSON, but may be free text or cut.
	Input string `json:"input"`
}

// ToolResult is the result of the tool call with the same ID.
type ToolResult struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Text   string `json:"text"`
	Failed bool   `json:"failed"`
}

// apis are told apart by the end of the path, since gateways serve them under any host and prefix.
var apis = []struct {
	name        string
	suffixes    []string
	readRequest func(c *Call, request gjson.Result)
	readAnswer  func(c *Call, events []gjson.Result)
}{
	{"anthropic", []string{"/messages", ":rawPredict", ":streamRawPredict"}, readAnthropicRequest, readAnthropicAnswer},
	{"openai-responses", []string{"/responses", "/responses/compact"}, readResponsesRequest, readResponsesAnswer},
	{"openai-chat", []string{"/chat/completions"}, readChatRequest, readChatAnswer},
	{"gemini", []string{":generateContent", ":streamGenerateContent"}, readGeminiRequest, readGeminiAnswer},
}

// decode returns nil if the record is not a call of a known API.
func decode(r Record) *Call {
	path, _, _ := strings.Cut(r.URL, "?")
	for _, api := range apis {
		if !slices.ContainsFunc(api.suffixes, func(suffix string) bool { return strings.HasSuffix(path, suffix) }) {
			continue
		}
		call := &Call{API: api.name, Entries: []Entry{}, Tools: []string{}, Answer: newEntry("assistant")}
		if _, rest, named := strings.Cut(path, "/models/"); named {
			call.Model, _, _ = strings.Cut(rest, ":")
		}
		if request := parse(r.Request.Body); len(request) > 0 {
			call.Model = cmp.Or(request[0].Get("model").Str, call.Model)
			api.readRequest(call, request[0])
		}
		answer := parseEvents(r.Response.Body)
		api.readAnswer(call, answer)
		call.Error = cmp.Or(findError(answer), call.Error)
		if call.Model == "" && len(call.Entries) == 0 && call.StopReason == "" {
			return nil
		}
		call.fillResultNames()
		return call
	}
	return nil
}

func newEntry(role string) Entry {
	return Entry{Role: role, ToolCalls: []ToolCall{}, ToolResults: []ToolResult{}}
}

// addEntry appends an entry, or merges it into the last one, since some APIs send each step of
// a turn as an item of its own.
func (c *Call) addEntry(entry Entry) {
	if entry.Text == "" && len(entry.ToolResults) > 0 {
		entry.Role = "tool"
	}
	last := len(c.Entries) - 1
	switch {
	case last < 0 && (entry.Role == "system" || entry.Role == "developer"):
		c.System = joinParagraphs(c.System, entry.Text)
	case last >= 0 && entry.Role == c.Entries[last].Role && (entry.Role == "assistant" || entry.Role == "tool"):
		c.Entries[last].merge(entry)
	default:
		c.Entries = append(c.Entries, entry)
	}
}

func (e *Entry) merge(other Entry) {
	e.Text = joinParagraphs(e.Text, other.Text)
	e.Thinking = joinParagraphs(e.Thinking, other.Thinking)
	e.ToolCalls = append(e.ToolCalls, other.ToolCalls...)
	e.ToolResults = append(e.ToolResults, other.ToolResults...)
}

// fillResultNames gives each result the name of its tool. Most APIs send only the call's id.
func (c *Call) fillResultNames() {
	names := map[string]string{}
	for _, entry := range append(slices.Clip(c.Entries), c.Answer) {
		for _, call := range entry.ToolCalls {
			names[call.ID] = call.Name
		}
		for i, result := range entry.ToolResults {
			entry.ToolResults[i].Name = cmp.Or(result.Name, names[result.ID])
		}
	}
}

// findError returns the first error, in the form of any of the APIs, whether it is sent alone or within a stream.
func findError(events []gjson.Result) string {
	for _, event := range events {
		detail := firstSet(event.Get("error"), event.Get("response.error"), event.Get("detail"))
		if !isSet(detail) && event.Get("type").Str == "error" {
			detail = event
		}
		message := cmp.Or(detail.Get("message").Str, textOrJSON(detail))
		kind := cmp.Or(detail.Get("status").Str, detail.Get("code").Str, detail.Get("type").Str)
		if kind != "" {
			return kind + ": " + message
		}
		if message != "" {
			return message
		}
	}
	return ""
}
