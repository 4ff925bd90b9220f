package traffic

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"crux/pkg/types"
)

func readGeminiRequest(c *Call, request node) {
	request = request.at("request").or(request) // Code Assist wraps it
	c.System = request.at("systemInstruction").or(request.at("system_instruction")).prose("parts")
	for _, tool := range request.list("tools") {
		functions := tool.at("functionDeclarations").or(tool.at("function_declarations"))
		for _, function := range functions.list() {
			c.Tools = append(c.Tools, function.text("name"))
		}
		// The API's own tools are keys, such as googleSearch.
		if own, _ := tool.value.(map[string]any); functions.value == nil && !tool.has(cutKey) {
			c.Tools = append(c.Tools, slices.Sorted(maps.Keys(own))...)
		}
	}
	for _, content := range request.list("contents") {
		entry := newEntry("user")
		if content.text("role") == "model" {
			entry.Role = "assistant"
		}
		for _, part := range content.list("parts") {
			entry.merge(geminiPart(part))
		}
		c.add(entry)
	}
}

func geminiPart(part node) (e Entry) {
	call := part.at("functionCall")
	result := part.at("functionResponse")
	file := part.at("inlineData").or(part.at("fileData"))
	switch {
	case call.value != nil:
		e.ToolCalls = []ToolCall{{ID: call.text("id"), Name: call.text("name"), Input: call.source("args")}}
	case result.value != nil:
		response := result.at("response")
		text := response.at("output").or(response.at("error")).or(response).source()
		e.ToolResults = []ToolResult{{ID: result.text("id"), Name: result.text("name"), Text: text, Failed: response.has("error")}}
	case file.value != nil:
		e.Text = "[" + cmp.Or(file.text("mimeType"), "file") + "]"
	case part.at("thought").value == true:
		e.Thinking = part.text("text")
	default:
		e.Text = part.text("text") + part.text("executableCode", "code") + part.text("codeExecutionResult", "output")
	}
	return e
}

func readGeminiAnswer(c *Call, events []node) {
	var text, thinking strings.Builder
	for _, event := range events {
		event = event.at("response").or(event) // Code Assist wraps it
		c.Model = cmp.Or(event.text("modelVersion"), c.Model)
		c.StopReason = cmp.Or(event.text("promptFeedback", "blockReason"), c.StopReason)
		if usage := event.at("usageMetadata"); usage.has("promptTokenCount") {
			cached := usage.number("cachedContentTokenCount") // the prompt's count includes it
			c.Tokens = types.Tokens{
				Input:     max(usage.number("promptTokenCount")-cached, 0) + usage.number("toolUsePromptTokenCount"),
				Output:    usage.number("candidatesTokenCount") + usage.number("thoughtsTokenCount"),
				CacheRead: cached,
			}
		}
		for _, candidate := range event.list("candidates") {
			if candidate.number("index") != 0 {
				continue
			}
			c.StopReason = cmp.Or(candidate.text("finishReason"), c.StopReason)
			for _, part := range candidate.list("content", "parts") {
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
