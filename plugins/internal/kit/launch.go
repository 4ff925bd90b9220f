package kit

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/pkg/types"
)

// CutFlag takes a flag with a value out of the arguments, and returns its last value.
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

// HasFlag reports whether the arguments hold any of the flags.
func HasFlag(args []string, names ...string) bool {
	for _, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); arg == "--" || slices.Contains(names, name) {
			return arg != "--"
		}
	}
	return false
}

// ResolvePath resolves a path from the arguments as the agent would.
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

// ConfiguredEnv is this process's environment as the agent's config changes it.
func ConfiguredEnv(cfg types.AgentConfig) func(string) string {
	return func(name string) string {
		if value, set := cfg.Env[name]; set || slices.Contains(cfg.Unset, name) {
			return value
		}
		return os.Getenv(name)
	}
}

// NewUUID returns a random UUID.
func NewUUID() string {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80 // version 4
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
