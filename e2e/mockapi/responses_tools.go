package mockapi

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// responsesTool is a tool, or a namespace of them.
type responsesTool struct {
	Type, Name, Description string
	Tools                   []responsesTool
}

// How a tool is called. In code mode, which Codex has for its current models,
// most tools are functions for a script that the tool exec runs.
const (
	asFunction = "function"
	asText     = "custom"
	asScript   = "script"
)

// offeredTool has a name of the form NAMESPACE.TOOL, if it is in a namespace.
type offeredTool struct{ name, form string }

// toolSet is the tools that the model was offered. It does not include deferred tools.
type toolSet []offeredTool

// callScript calls one tool, and prints a command's output or an MCP tool's text.
const callScript = `const result = await tools.%s(%s);
text(result.output ?? result.content?.map(part => part.text).join("\n") ?? result);`

var scriptFunction = regexp.MustCompile(`declare const tools: \{ (\w+)\(`)

func readTools(tools []responsesTool, namespace string) toolSet {
	var offered toolSet
	for _, tool := range tools {
		switch {
		case tool.Name == "functions": // the default namespace
			offered = append(offered, readTools(tool.Tools, "")...)
		case len(tool.Tools) > 0:
			offered = append(offered, readTools(tool.Tools, tool.Name+".")...)
		default:
			offered = append(offered, offeredTool{namespace + cmp.Or(tool.Name, tool.Type), tool.Type})
		}
		for _, groups := range scriptFunction.FindAllStringSubmatch(tool.Description, -1) {
			offered = append(offered, offeredTool{groups[1], asScript})
		}
	}
	return offered
}

func (o toolSet) names() []string {
	names := make([]string, len(o))
	for i, tool := range o {
		names[i] = tool.name
	}
	return names
}

// form returns "" for a tool that is not on offer.
func (o toolSet) form(name string) string {
	if i := slices.Index(o.names(), name); i >= 0 {
		return o[i].form
	}
	return ""
}

// toolFor gives the name and input of Codex's tool for a call.
func (o toolSet) toolFor(c call, escalate bool) (name string, input any) {
	switch c.keyword {
	case "READ": // Codex has no tool for it
		return o.toolFor(call{"BASH", "cat " + c.argument}, escalate)
	case "EDIT":
		path, before, after := c.edit()
		return o.patch(fmt.Sprintf("*** Update File: %s\n@@\n-%s\n+%s\n", path, before, after), escalate)
	case "WRITE":
		return o.patch(fmt.Sprintf("*** Add File: %s\n+%s", c.argument, Written), escalate)
	case "BASH":
		return o.toolFor(call{"TOOL", "exec_command " + encode(object{"cmd": c.argument, "yield_time_ms": 30_000})}, escalate)
	case "ASK":
		if o.form("request_user_input") == "" {
			return "request_user_input_async", object{"questions": []object{{"title": c.argument, "options": []string{"This", "That"}}}}
		}
		options := []object{{"label": "This", "description": "The first way"}, {"label": "That", "description": "The other way"}}
		return "request_user_input", object{"questions": []object{{"id": "choice", "header": "Choice", "question": c.argument, "options": options}}}
	}
	name, given, _ := strings.Cut(c.argument, " ")
	command := object{}
	if escalate && json.Unmarshal([]byte(given), &command) == nil {
		command["sandbox_permissions"] = escalation
		command["justification"] = "The sandbox refused it."
		return name, command
	}
	return name, json.RawMessage(cmp.Or(given, "{}"))
}

func (o toolSet) patch(change string, escalate bool) (name string, input any) {
	patch := "*** Begin Patch\n" + change + "*** End Patch"
	if o.form("apply_patch") != "" {
		return "apply_patch", patch
	}
	// Codex takes this command for an edit, and runs no shell.
	return o.toolFor(call{"BASH", "apply_patch <<'END'\n" + patch + "\nEND"}, escalate)
}

// item encodes a call in the form in which the tool was offered.
func (o toolSet) item(c call, escalate bool) (object, error) {
	name, input := o.toolFor(c, escalate)
	item := object{"call_id": "call_" + rand.Text(), "type": "custom_tool_call"}
	switch o.form(name) {
	case asFunction:
		item["type"] = "function_call"
		item["arguments"] = encode(input)
	case asText:
		item["input"] = input
	case asScript:
		item["input"] = fmt.Sprintf(callScript, name, encode(input))
		name = "exec"
	default:
		return nil, fmt.Errorf("the mock cannot call %s, as the model was offered only %s", name, strings.Join(o.names(), ", "))
	}
	if namespace, inner, nested := strings.Cut(name, "."); nested {
		item["namespace"] = namespace
		name = inner
	}
	item["name"] = name
	return item, nil
}
