package traffic

import (
	"cmp"
	"strings"

	"crux/pkg/types"
)

func readResponsesRequest(c *Call, request node) {
	c.System = request.prose("instructions")
	c.offerOpenAI("", request.list("tools"))
	for _, item := range request.list("input") {
		if item.text("type") == "additional_tools" {
			c.offerOpenAI("", item.list("tools"))
		} else {
			c.add(responsesItem(item))
		}
	}
}

func (c *Call) offerOpenAI(prefix string, tools []node) {
	for _, tool := range tools {
		name := prefix + cmp.Or(tool.text("name"), tool.text("function", "name"), tool.text("custom", "name"), tool.text("type"))
		if tool.has("tools") {
			c.offerOpenAI(name+".", tool.list("tools"))
		} else {
			c.Tools = append(c.Tools, name)
		}
	}
}

func responsesItem(item node) Entry {
	e := newEntry("assistant")
	id := cmp.Or(item.text("call_id"), item.text("id"))
	switch kind := item.text("type"); {
	case kind == "reasoning":
		e.Thinking = paragraphs(item.prose("summary"), item.prose("content"))
	case strings.HasSuffix(kind, "_call"):
		name := cmp.Or(item.text("name"), strings.TrimSuffix(kind, "_call"))
		input := item.at("arguments").or(item.at("input")).or(item.at("action")).or(item.at("operation"))
		e.ToolCalls = []ToolCall{{ID: id, Name: strings.TrimPrefix(item.text("namespace")+"."+name, "."), Input: input.source()}}
	case strings.HasSuffix(kind, "_output"):
		e.Role, e.ToolResults = "tool", []ToolResult{{ID: id, Text: cmp.Or(item.prose("output"), item.source("output"))}}
	default:
		e.Role, e.Text = cmp.Or(item.text("role"), "user"), item.at("content").or(item).prose()
	}
	return e
}

func readResponsesAnswer(c *Call, events []node) {
	var items steps
	var finished int64
	for _, event := range events {
		index := finished
		if event.has("output_index") {
			index = event.number("output_index")
		}
		switch delta := event.text("delta"); strings.TrimPrefix(event.text("type"), "response.") {
		case "output_item.added":
			items.at(index).start = responsesItem(event.at("item"))
		case "output_item.done":
			finished++
			if !event.has(cutKey) {
				*items.at(index) = step{start: responsesItem(event.at("item"))}
			}
		case "output_text.delta", "refusal.delta":
			items.at(index).extend(delta, "", "")
		case "reasoning_summary_text.delta", "reasoning_text.delta":
			items.at(index).extend("", delta, "")
		case "function_call_arguments.delta", "custom_tool_call_input.delta", "mcp_call_arguments.delta":
			items.at(index).extend("", "", delta)
		case "completed":
			c.StopReason = "completed"
		}
		response := event.at("response").or(event)
		c.Model = cmp.Or(response.text("model"), c.Model)
		if status := response.text("status"); status != "in_progress" {
			c.StopReason = cmp.Or(response.text("incomplete_details", "reason"), status, c.StopReason)
		}
		if response.has("usage") {
			c.Tokens = openAITokens(response.at("usage"), "input_tokens", "output_tokens")
		}
		// A stream's last event repeats the output, though not from every server.
		if len(items) == 0 {
			for i, item := range response.list("output") {
				items.at(int64(i)).start = responsesItem(item)
			}
		}
	}
	items.addTo(&c.Answer)
}

// openAITokens takes the cached tokens out of the input, which includes them.
func openAITokens(usage node, input, output string) types.Tokens {
	read := usage.number(input+"_details", "cached_tokens")
	written := usage.number(input+"_details", "cache_write_tokens")
	return types.Tokens{Input: max(usage.number(input)-read-written, 0), Output: usage.number(output), CacheRead: read, CacheWrite: written}
}

func readChatRequest(c *Call, request node) {
	c.offerOpenAI("", request.at("tools").or(request.at("functions")).list())
	for _, message := range request.list("messages") {
		c.add(chatMessage(message))
	}
}

func chatMessage(message node) Entry {
	e := newEntry(message.text("role"))
	if e.Role == "tool" || e.Role == "function" {
		e.ToolResults = []ToolResult{{ID: message.text("tool_call_id"), Name: message.text("name"), Text: message.prose("content")}}
		return e
	}
	// OpenAI sends no thinking here, but servers that copy its API do.
	e.Text, e.Thinking = message.prose("content")+message.text("refusal"), cmp.Or(message.text("reasoning_content"), message.text("reasoning"))
	for _, call := range message.list("tool_calls") {
		tool := call.at("function").or(call.at("custom"))
		e.ToolCalls = append(e.ToolCalls, ToolCall{ID: call.text("id"), Name: tool.text("name"), Input: tool.source("arguments") + tool.text("input")})
	}
	return e
}

func readChatAnswer(c *Call, events []node) {
	const words = -1 // ahead of the tool calls, which count from 0
	var parts steps
	for _, event := range events {
		c.Model = cmp.Or(event.text("model"), c.Model)
		if event.has("usage") {
			c.Tokens = openAITokens(event.at("usage"), "prompt_tokens", "completion_tokens")
		}
		for _, choice := range event.list("choices") {
			if choice.number("index") != 0 {
				continue
			}
			c.StopReason = cmp.Or(choice.text("finish_reason"), c.StopReason)
			c.Answer.merge(chatMessage(choice.at("message")))
			delta := chatMessage(choice.at("delta"))
			numbered := choice.list("delta", "tool_calls")
			parts.at(words).extend(delta.Text, delta.Thinking, "")
			for i, call := range delta.ToolCalls {
				part := parts.at(numbered[i].number("index"))
				part.extend("", "", call.Input)
				if call.Name != "" {
					part.start.ToolCalls = []ToolCall{call}
				}
			}
		}
	}
	parts.addTo(&c.Answer)
}
