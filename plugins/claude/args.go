package claude

import (
	"path/filepath"
	"slices"
	"strings"
)

// cutFlag takes a flag with a value out of the arguments, and returns its last value.
func cutFlag(args []string, name string) (value string, rest []string) {
	for i := 0; i < len(args); i++ {
		joined, isJoined := strings.CutPrefix(args[i], name+"=")
		switch {
		case args[i] == "--":
			return value, append(rest, args[i:]...)
		case isJoined:
			value = joined
		case args[i] == name && i+1 < len(args):
			i++
			value = args[i]
		default:
			rest = append(rest, args[i])
		}
	}
	return value, rest
}

func hasFlag(args []string, names ...string) bool {
	for _, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); arg == "--" || slices.Contains(names, name) {
			return arg != "--"
		}
	}
	return false
}

// inFolder resolves a path from the arguments as the agent would.
func inFolder(workdir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(workdir, path)
}
