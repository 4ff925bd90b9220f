package traffic

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"crux/pkg/types"
)

func readGeminiRequest(c *Call, request gjson.Result) {
	request = firstSet(request.Get("request"), request) // Code Assist wraps it
	c.System = contentText(firstSet(request.Get("systemInstruction"), request.Get("system_instruction")).Get("parts"))
	for _, tool := range request.Get("tools").Array() {
		functions := firstSet(tool.Get("functionDeclarations"), tool.Get("function_declarations"))
		for _, function := range functions.Array() {
			c.Tools = append(c.Tools, function.Get("name").Str)
		}
		// The API's built-in tools are keys, such as googleSearch.
		if !isSet(functions) && !isCut(tool) {
			c.Tools = append(c.Tools, slices.Sorted(maps.Keys(tool.Map()))...)
		}
	}
	for _, content := range request.Get("contents").Array() {
		entry := newEntry("user")
		if content.Get("role").Str == "model" {
			entry.Role = "assistant"
		}
		for _, part := range content.Get("parts").Array() {
			entry.merge(geminiPart(part))
		}
		c.addEntry(entry)
	}
}

func geminiPart(part gjson.Result) (e Entry) {
	call := part.Get("functionCall")
	result := part.Get("functionResponse")
	file := firstSet(part.Get("inlineData"), part.Get("fileData"))
	switch {
	case isSet(call):
		e.ToolCalls = []ToolCall{{ID: call.Get("id").Str, Name: call.Get("name").Str, Input: textOrJSON(call.Get("args"))}}
	case isSet(result):
		response := result.Get("response")
		text := textOrJSON(firstSet(response.Get("output"), response.Get("error"), response))
		failed := isSet(response.Get("error"))
		e.ToolResults = []ToolResult{{ID: result.Get("id").Str, Name: result.Get("name").Str, Text: text, Failed: failed}}
	case isSet(file):
		e.Text = "[" + cmp.Or(file.Get("mimeType").Str, "file") + "]"
	case part.Get("thought").Bool():
		e.Thinking = part.Get("text").Str
	default:
		e.Text = part.Get("text").Str + part.Get("executableCode.code").Str + part.Get("codeExecutionResult.output").Str
	}
	return e
}

func readGeminiAnswer(c *Call, events []gjson.Result) {
	var text, thinking strings.Builder
	for _, event := range events {
		event = firstSet(event.Get("response"), event) // Code Assist wraps it
		c.Model = cmp.Or(event.Get("modelVersion").Str, c.Model)
		c.StopReason = cmp.Or(event.Get("promptFeedback.blockReason").Str, c.StopReason)
		if usage := event.Get("usageMetadata"); isSet(usage.Get("promptTokenCount")) {
			cached := usage.Get("cachedContentTokenCount").Int() // the prompt's count includes it
			c.Tokens = types.Tokens{
				Input:     max(usage.Get("promptTokenCount").Int()-cached, 0) + usage.Get("toolUsePromptTokenCount").Int(),
				Output:    usage.Get("candidatesTokenCount").Int() + usage.Get("thoughtsTokenCount").Int(),
				CacheRead: cached,
			}
		}
		for _, candidate := range event.Get("candidates").Array() {
			if candidate.Get("index").Int() != 0 {
				continue
			}
			c.StopReason = cmp.Or(candidate.Get("finishReason").Str, c.StopReason)
			for _, part := range candidate.Get("content.parts").Array() {
				piece := geminiPart(part)
				text.WriteString(piece.Text)
				thinking.WriteString(piece.Thinking)
				c.Answer.ToolCalls = append(c.Answer.ToolCalls, piece.ToolCalls...)
			}
		}
	}
	c.Answer.Text = text.String()
	c.Answer.Thinking = thinking.String()
}
