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
	// StopReason is the API's own word.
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

// ToolResult is what came of the call with the same ID.
type ToolResult struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Text   string `json:"text"`
	Failed bool   `json:"failed"`
}

// apis are told apart by the end of the path, since gateways serve them under any host and prefix.
var apis = []struct {
	name      string
	endings   []string
	readAsked func(c *Call, request gjson.Result)
	readGiven func(c *Call, events []gjson.Result)
}{
	{"anthropic", []string{"/messages", ":rawPredict", ":streamRawPredict"}, readAnthropicRequest, readAnthropicAnswer},
	{"openai-responses", []string{"/responses", "/responses/compact"}, readResponsesRequest, readResponsesAnswer},
	{"openai-chat", []string{"/chat/completions"}, readChatRequest, readChatAnswer},
	{"gemini", []string{":generateContent", ":streamGenerateContent"}, readGeminiRequest, readGeminiAnswer},
}

// decode returns nil for what is no call of a known API.
func decode(r Record) *Call {
	path, _, _ := strings.Cut(r.URL, "?")
	for _, api := range apis {
		if !slices.ContainsFunc(api.endings, func(ending string) bool { return strings.HasSuffix(path, ending) }) {
			continue
		}
		call := &Call{API: api.name, Entries: []Entry{}, Tools: []string{}, Answer: newEntry("assistant")}
		if _, rest, named := strings.Cut(path, "/models/"); named {
			call.Model, _, _ = strings.Cut(rest, ":")
		}
		if request := parse(r.Request.Body); len(request) > 0 {
			call.Model = cmp.Or(request[0].Get("model").Str, call.Model)
			api.readAsked(call, request[0])
		}
		answer := parseEvents(r.Response.Body)
		api.readGiven(call, answer)
		call.Error = cmp.Or(findError(answer), call.Error)
		if call.Model == "" && len(call.Entries) == 0 && call.StopReason == "" {
			return nil
		}
		call.nameResults()
		return call
	}
	return nil
}

func newEntry(role string) Entry {
	return Entry{Role: role, ToolCalls: []ToolCall{}, ToolResults: []ToolResult{}}
}

// add appends an entry. Some APIs send each step of one turn as an item of its own.
func (c *Call) add(entry Entry) {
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
	e.Text, e.Thinking = joinParagraphs(e.Text, other.Text), joinParagraphs(e.Thinking, other.Thinking)
	e.ToolCalls = append(e.ToolCalls, other.ToolCalls...)
	e.ToolResults = append(e.ToolResults, other.ToolResults...)
}

// nameResults gives each result the name of its tool, which most APIs leave to the id.
func (c *Call) nameResults() {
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

// findError knows the error of each API, sent alone or in the middle of a stream.
func findError(events []gjson.Result) string {
	for _, event := range events {
		problem := firstSet(event.Get("error"), event.Get("response.error"), event.Get("detail"))
		if !isSet(problem) && event.Get("type").Str == "error" {
			problem = event
		}
		message := cmp.Or(problem.Get("message").Str, textOrJSON(problem))
		if kind := cmp.Or(problem.Get("status").Str, problem.Get("code").Str, problem.Get("type").Str); kind != "" {
			return kind + ": " + message
		} else if message != "" {
			return message
		}
	}
	return ""
}

// summarize fills in what the bodies tell.
func (r *Record) summarize() {
	call := decode(*r)
	if call == nil {
		if r.Status >= 400 {
			r.Error = cmp.Or(r.Error, preview(findError(parseEvents(r.Response.Body))))
		}
		return
	}
	r.API, r.Model, r.StopReason, r.Tokens = call.API, preview(call.Model), preview(call.StopReason), call.Tokens
	r.Reply, r.Error = call.Answer.preview(), cmp.Or(r.Error, preview(call.Error))
	for _, entry := range call.Entries {
		if entry.Role == "user" || entry.Role == "tool" {
			r.Prompt = entry.preview()
		}
	}
}

func (e Entry) preview() string {
	// Agents put notes of their own, in tags, ahead of what was typed.
	text := strings.TrimSpace(e.Text)
	for strings.HasPrefix(text, "<") {
		tag, _, _ := strings.Cut(text[1:], ">")
		_, rest, _ := strings.Cut(text, "</"+tag+">")
		rest = strings.TrimSpace(rest)
		if rest == "" {
			break
		}
		text = rest
	}
	for _, call := range e.ToolCalls {
		text += " [" + call.Name + "] " + preview(call.Input)
	}
	for _, result := range e.ToolResults {
		text += " [" + result.Name + "] " + preview(result.Text)
	}
	return preview(text)
}

func preview(text string) string {
	const longest = 200
	if len(text) > longest {
		text = wholeRunes(text[:longest]) + "…"
	}
	return strings.Join(strings.Fields(text), " ")
}
