package mockapi

import (
	"net/http"
	"slices"
)

// isFromOpenCode recognizes OpenCode by its tools, whose names are in lower case.
func isFromOpenCode(request Request) bool { return slices.Contains(request.Tools, "read") }

// openCodeTool gives the name and input of OpenCode's tool for a call.
func openCodeTool(c call) (name string, input any) {
	name, input = claudeTool(c)
	switch c.keyword {
	case "BASH":
		return "bash", input
	case "READ":
		return "read", object{"filePath": c.argument}
	case "EDIT":
		path, before, after := c.edit()
		return "edit", object{"filePath": path, "oldString": before, "newString": after}
	case "WRITE":
		return "write", object{"filePath": c.argument, "content": Written}
	case "ASK":
		return "question", input
	}
	return name, input
}

// shortenOpenCodeRetries shortens the minute for which OpenCode retries a lasting failure.
func shortenOpenCodeRetries(w http.ResponseWriter, failure string) {
	if slices.Contains([]string{"limit", "500", "529"}, failure) {
		w.Header().Set("Retry-After-Ms", "50")
	}
}
