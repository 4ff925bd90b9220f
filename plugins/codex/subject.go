package codex

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"crux/plugins/internal/kit"
)

// toolSubject returns ToolCall.Subject for a hook's payload. In Codex's code mode, the hooks report
// each tool that a script calls in the same format, and never the script itself.
func toolSubject(event gjson.Result) string {
	input := event.Get("tool_input")
	switch event.Get("tool_name").Str {
	case "Bash":
		return withoutLock(kit.ToolSubject(input))
	case "apply_patch":
		return patchSubject(kit.ToolSubject(input), event.Get("cwd").Str)
	}
	// Another tool may have a field named command too, but its other fields matter as much.
	var value any
	decoder := json.NewDecoder(strings.NewReader(input.Raw))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return ""
	}
	return sortedJSON(value)
}

// patchSubject lists a patch's files as Codex's dialog does: absolute, sorted, and one to a
// line.
func patchSubject(patch, dir string) string {
	var paths []string
	for _, path := range kit.PatchedFiles(patch) {
		paths = append(paths, kit.ResolvePath(dir, path))
	}
	if len(paths) == 0 {
		return patch
	}
	slices.Sort(paths)
	return strings.Join(slices.Compact(paths), "\n")
}
