package traffic

import (
	"cmp"
	"strings"
)

func readAnthropicRequest(c *Call, request node) {
	c.System = request.prose("system")
	for _, tool := range request.list("tools") {
		c.Tools = append(c.Tools, cmp.Or(tool.text("name"), tool.text("type")))
	}
	for _, message := range request.list("messages") {
		entry := newEntry(message.text("role"))
		for _, block := range message.list("content") {
			entry.merge(anthropicBlock(block))
		}
		c.add(entry)
	}
}

func anthropicBlock(block node) (e Entry) {
	// The API's own tools have kinds such as server_tool_use and web_search_tool_result.
	switch kind := block.text("type"); {
	case kind == "thinking":
		e.Thinking = block.text("thinking")
	case kind == "redacted_thinking":
		e.Thinking = "[" + kind + "]"
	case strings.HasSuffix(kind, "tool_use"):
		e.ToolCalls = []ToolCall{{ID: block.text("id"), Name: block.text("name"), Input: block.source("input")}}
	case strings.HasSuffix(kind, "tool_result"):
		e.ToolResults = []ToolResult{{ID: block.text("tool_use_id"), Text: block.prose("content"), Failed: block.at("is_error").value == true}}
	default:
		e.Text = block.prose()
	}
	return e
}

func readAnthropicAnswer(c *Call, events []node) {
	var blocks steps
	for _, event := range events {
		message := event.at("message").or(event)
		delta := event.at("delta")
		index := event.number("index")
		c.Model = cmp.Or(message.text("model"), c.Model)
		c.StopReason = cmp.Or(delta.text("stop_reason"), message.text("stop_reason"), c.StopReason)
		// Counts are totals so far, and a later event may leave some out.
		usage := message.at("usage")
		tokens := &c.Tokens
		tokens.Input = cmp.Or(usage.number("input_tokens"), tokens.Input)
		tokens.Output = cmp.Or(usage.number("output_tokens"), tokens.Output)
		tokens.CacheRead = cmp.Or(usage.number("cache_read_input_tokens"), tokens.CacheRead)
		tokens.CacheWrite = cmp.Or(usage.number("cache_creation_input_tokens"), tokens.CacheWrite)
		for _, block := range message.list("content") {
			c.Answer.merge(anthropicBlock(block))
		}
		switch event.text("type") {
		case "content_block_start":
			blocks.at(index).start = anthropicBlock(event.at("content_block"))
		case "content_block_delta":
			blocks.at(index).extend(delta.text("text"), delta.text("thinking"), delta.text("partial_json"))
		}
	}
	blocks.addTo(&c.Answer)
}
