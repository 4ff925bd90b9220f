package codex

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"crux/plugins/internal/kit"
)

var patchFile = kit.Pattern(`(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)`)

// toolSubject says what the call in a hook's payload is about. In code mode the hooks
// report each tool that a script calls, in the same form, and never the script.
func toolSubject(payload []byte) string {
	var call struct {
		Dir   string          `json:"cwd"`
		Tool  string          `json:"tool_name"`
		Input json.RawMessage `json:"tool_input"`
	}
	_ = json.Unmarshal(payload, &call) // kit.ReadHook has read it
	switch call.Tool {
	case "Bash":
		return kit.ToolSubject(call.Input)
	case "apply_patch":
		return patchSubject(kit.ToolSubject(call.Input), call.Dir)
	}
	// Another tool may have a field named command too, and its other fields matter as much.
	var input any
	decoder := json.NewDecoder(bytes.NewReader(call.Input))
	decoder.UseNumber()
	if decoder.Decode(&input) != nil {
		return ""
	}
	return sortedJSON(input)
}

// patchSubject lists a patch's files as Codex's dialog does: whole, sorted, and one to a line.
func patchSubject(patch, dir string) string {
	var paths []string
	for _, groups := range patchFile().FindAllStringSubmatch(patch, -1) {
		paths = append(paths, kit.ResolvePath(dir, groups[1]))
	}
	if len(paths) == 0 {
		return patch
	}
	slices.Sort(paths)
	return strings.Join(slices.Compact(paths), "\n")
}
