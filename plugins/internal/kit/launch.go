package kit

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/pkg/types"
)

// CutFlag removes each use of a flag and its value from the arguments, and returns the last
// value.
func CutFlag(args []string, name string) (value string, rest []string) {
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

// HasFlag reports whether any of the flags is among the arguments, before a "--".
func HasFlag(args []string, names ...string) bool {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		name, _, _ := strings.Cut(arg, "=")
		if slices.Contains(names, name) {
			return true
		}
	}
	return false
}

// ResolvePath makes a path absolute, taking a relative one from workdir.
func ResolvePath(workdir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(workdir, path)
}

// ShellQuote turns a command into one line for a POSIX shell.
func ShellQuote(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(words, " ")
}

// ConfiguredEnv returns a getenv for this process's environment, with the agent's env applied.
func ConfiguredEnv(cfg types.AgentConfig) func(string) string {
	return func(name string) string {
		if value, set := cfg.Env[name]; set || slices.Contains(cfg.Unset, name) {
			return value
		}
		return os.Getenv(name)
	}
}

// WriteFile writes a file into an agent's private folder, LaunchContext.Dir, and returns its path.
func WriteFile(dir, name, content string, mode fs.FileMode) (path string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path = filepath.Join(dir, name)
	return path, os.WriteFile(path, []byte(content), mode)
}

// UnknownPermission returns the error for a permission that is none of the four tiers.
func UnknownPermission(permission types.Permission) error {
	return fmt.Errorf("unknown permission %q; use readonly, standard, elevated or autonomous", permission)
}
