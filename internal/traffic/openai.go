package traffic

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"crux/pkg/types"
)

func readResponsesRequest(c *Call, request gjson.Result) {
	c.System = contentText(request.Get("instructions"))
	c.addOpenAITools("", request.Get("tools").Array())
	for _, item := range request.Get("input").Array() {
		if item.Get("type").Str == "additional_tools" {
			c.addOpenAITools("", item.Get("tools").Array())
		} else {
			c.addEntry(responsesItem(item))
		}
	}
}

// maxToolPrefix bounds the recursion into namespaces of tools, since gjson has no limit on nesting.
const maxToolPrefix = 256

// addOpenAITools lists the tools that a request offers. Those in a namespace get its name as a prefix.
func (c *Call) addOpenAITools(prefix string, tools []gjson.Result) {
	for _, tool := range tools {
		name := prefix + cmp.Or(tool.Get("name").Str, tool.Get("function.name").Str, tool.Get("custom.name").Str, tool.Get("type").Str)
		if isSet(tool.Get("tools")) && len(prefix) < maxToolPrefix {
			c.addOpenAITools(name+".", tool.Get("tools").Array())
		} else {
			c.Tools = append(c.Tools, name)
		}
	}
}

func responsesItem(item gjson.Result) Entry {
	e := newEntry("assistant")
	id := cmp.Or(item.Get("call_id").Str, item.Get("id").Str)
	kind := item.Get("type").Str
	switch {
	case kind == "reasoning":
		e.Thinking = joinParagraphs(contentText(item.Get("summary")), contentText(item.Get("content")))
	case strings.HasSuffix(kind, "_call"):
		name := cmp.Or(item.Get("name").Str, strings.TrimSuffix(kind, "_call"))
		input := firstSet(item.Get("arguments"), item.Get("input"), item.Get("action"), item.Get("operation"))
		name = strings.TrimPrefix(item.Get("namespace").Str+"."+name, ".")
		e.ToolCalls = []ToolCall{{ID: id, Name: name, Input: textOrJSON(input)}}
	case strings.HasSuffix(kind, "_output"):
		output := item.Get("output")
		e.Role = "tool"
		e.ToolResults = []ToolResult{{ID: id, Text: cmp.Or(contentText(output), textOrJSON(output))}}
	default:
		e.Role = cmp.Or(item.Get("role").Str, "user")
		e.Text = contentText(firstSet(item.Get("content"), item))
	}
	return e
}

func readResponsesAnswer(c *Call, events []gjson.Result) {
	var items streamParts
	var finished int64
	for _, event := range events {
		index := finished
		if isSet(event.Get("output_index")) {
			index = event.Get("output_index").Int()
		}
		delta := event.Get("delta").Str
		switch strings.TrimPrefix(event.Get("type").Str, "response.") {
		case "output_item.added":
			items.at(index).start = responsesItem(event.Get("item"))
		case "output_item.done":
			finished++
			if !isCut(event) {
				*items.at(index) = streamPart{start: responsesItem(event.Get("item"))}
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
		response := firstSet(event.Get("response"), event)
		c.Model = cmp.Or(response.Get("model").Str, c.Model)
		if status := response.Get("status").Str; status != "in_progress" {
			c.StopReason = cmp.Or(response.Get("incomplete_details.reason").Str, status, c.StopReason)
		}
		if isSet(response.Get("usage")) {
			c.Tokens = openAITokens(response.Get("usage"), "input_tokens", "output_tokens")
		}
		// A stream's last event repeats the output, though not on every server.
		if len(items) == 0 {
			for i, item := range response.Get("output").Array() {
				items.at(int64(i)).start = responsesItem(item)
			}
		}
	}
	items.addTo(&c.Answer)
}

// openAITokens takes the cached tokens out of the input's count, which includes them.
func openAITokens(usage gjson.Result, input, output string) types.Tokens {
	read := usage.Get(input + "_details.cached_tokens").Int()
	written := usage.Get(input + "_details.cache_write_tokens").Int()
	uncached := max(usage.Get(input).Int()-read-written, 0)
	return types.Tokens{Input: uncached, Output: usage.Get(output).Int(), CacheRead: read, CacheWrite: written}
}

func readChatRequest(c *Call, request gjson.Result) {
	c.addOpenAITools("", firstSet(request.Get("tools"), request.Get("functions")).Array())
	for _, message := range request.Get("messages").Array() {
		c.addEntry(chatMessage(message))
	}
}

func chatMessage(message gjson.Result) Entry {
	e := newEntry(message.Get("role").Str)
	text := contentText(message.Get("content"))
	if e.Role == "tool" || e.Role == "function" {
		e.ToolResults = []ToolResult{{ID: message.Get("tool_call_id").Str, Name: message.Get("name").Str, Text: text}}
		return e
	}
	e.Text = text + message.Get("refusal").Str
	// OpenAI sends no thinking here, but servers that copy its API do.
	e.Thinking = cmp.Or(message.Get("reasoning_content").Str, message.Get("reasoning").Str)
	for _, call := range message.Get("tool_calls").Array() {
		tool := firstSet(call.Get("function"), call.Get("custom"))
		input := textOrJSON(tool.Get("arguments")) + tool.Get("input").Str
		e.ToolCalls = append(e.ToolCalls, ToolCall{ID: call.Get("id").Str, Name: tool.Get("name").Str, Input: input})
	}
	return e
}

func readChatAnswer(c *Call, events []gjson.Result) {
	const textIndex = -1 // ahead of the tool calls, which count from 0
	var parts streamParts
	for _, event := range events {
		c.Model = cmp.Or(event.Get("model").Str, c.Model)
		if isSet(event.Get("usage")) {
			c.Tokens = openAITokens(event.Get("usage"), "prompt_tokens", "completion_tokens")
		}
		for _, choice := range event.Get("choices").Array() {
			if choice.Get("index").Int() != 0 {
				continue
			}
			c.StopReason = cmp.Or(choice.Get("finish_reason").Str, c.StopReason)
			c.Answer.merge(chatMessage(choice.Get("message")))
			delta := chatMessage(choice.Get("delta"))
			rawCalls := choice.Get("delta.tool_calls").Array()
			parts.at(textIndex).extend(delta.Text, delta.Thinking, "")
			for i, call := range delta.ToolCalls {
				part := parts.at(rawCalls[i].Get("index").Int())
				part.extend("", "", call.Input)
				if call.Name != "" {
					part.start.ToolCalls = []ToolCall{call}
				}
			}
		}
	}
	parts.addTo(&c.Answer)
}
