package traffic

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

func readAnthropicRequest(c *Call, request gjson.Result) {
	c.System = contentText(request.Get("system"))
	for _, tool := range request.Get("tools").Array() {
		c.Tools = append(c.Tools, cmp.Or(tool.Get("name").Str, tool.Get("type").Str))
	}
	for _, message := range request.Get("messages").Array() {
		entry := newEntry(message.Get("role").Str)
		for _, block := range message.Get("content").Array() {
			entry.merge(anthropicBlock(block))
		}
		c.addEntry(entry)
	}
}

func anthropicBlock(block gjson.Result) (e Entry) {
	// The API's built-in tools have types such as server_tool_use and web_search_tool_result.
	kind := block.Get("type").Str
	switch {
	case kind == "thinking":
		e.Thinking = block.Get("thinking").Str
	case kind == "redacted_thinking":
		e.Thinking = "[" + kind + "]"
	case strings.HasSuffix(kind, "tool_use"):
		e.ToolCalls = []ToolCall{{ID: block.Get("id").Str, Name: block.Get("name").Str, Input: textOrJSON(block.Get("input"))}}
	case strings.HasSuffix(kind, "tool_result"):
		e.ToolResults = []ToolResult{{
			ID:     block.Get("tool_use_id").Str,
			Text:   contentText(block.Get("content")),
			Failed: block.Get("is_error").Bool(),
		}}
	default:
		e.Text = contentText(block)
	}
	return e
}

func readAnthropicAnswer(c *Call, events []gjson.Result) {
	var blocks streamParts
	for _, event := range events {
		message := firstSet(event.Get("message"), event)
		delta := event.Get("delta")
		index := event.Get("index").Int()
		c.Model = cmp.Or(message.Get("model").Str, c.Model)
		c.StopReason = cmp.Or(delta.Get("stop_reason").Str, message.Get("stop_reason").Str, c.StopReason)
		// Counts are totals so far, and a later event may leave some out.
		usage := message.Get("usage")
		tokens := &c.Tokens
		tokens.Input = cmp.Or(usage.Get("input_tokens").Int(), tokens.Input)
		tokens.Output = cmp.Or(usage.Get("output_tokens").Int(), tokens.Output)
		tokens.CacheRead = cmp.Or(usage.Get("cache_read_input_tokens").Int(), tokens.CacheRead)
		tokens.CacheWrite = cmp.Or(usage.Get("cache_creation_input_tokens").Int(), tokens.CacheWrite)
		for _, block := range message.Get("content").Array() {
			c.Answer.merge(anthropicBlock(block))
		}
		switch event.Get("type").Str {
		case "content_block_start":
			blocks.at(index).start = anthropicBlock(event.Get("content_block"))
		case "content_block_delta":
			blocks.at(index).extend(delta.Get("text").Str, delta.Get("thinking").Str, delta.Get("partial_json").Str)
		}
	}
	blocks.addTo(&c.Answer)
}
