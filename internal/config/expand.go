package config

import (
	"maps"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"

	"crux/internal/environ"
	"crux/pkg/types"
)

var variableReference = regexp.MustCompile(`\$\$\{|\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

// Expand returns a copy of the agent with ~ and ${VAR} expanded in its Env, and ~ in the
// program of its Command. $${ stands for a literal ${. Load does not do this, so that a
// Config holds no secrets, and so that a node uses its own home folder.
func Expand(agent types.AgentConfig, getenv func(string) string) types.AgentConfig {
	agent.Env = maps.Clone(agent.Env)
	for name, value := range agent.Env {
		agent.Env[name] = expandValue(value, getenv)
	}
	agent.Command = expandProgram(agent.Command)
	return agent
}

// expandValue expands ${VAR}, and ~ where a shell's assignment does: at the start and after
// each colon, but never inside a variable's value.
func expandValue(value string, getenv func(string) string) string {
	parts := strings.Split(value, ":")
	for i, part := range parts {
		home, rest := cutHome(part)
		parts[i] = home + ExpandText(rest, getenv)
	}
	return strings.Join(parts, ":")
}

// expandProgram expands ~ in a command's program. The arguments stay as they are, since
// they may name files on another machine.
func expandProgram(command []string) []string {
	command = slices.Clone(command)
	if len(command) > 0 {
		home, rest := cutHome(command[0])
		command[0] = home + rest
	}
	return command
}

// cutHome returns the home folder that a leading ~ or ~USER stands for, and the rest of
// the path. If there is no such folder, rest is the whole path.
func cutHome(path string) (home, rest string) {
	first, _, _ := strings.Cut(path, "/")
	name, hasTilde := strings.CutPrefix(first, "~")
	if !hasTilde {
		return "", path
	}
	if name == "" {
		home = os.Getenv("HOME")
	} else if account, err := user.Lookup(name); err == nil {
		home = account.HomeDir
	}
	if home == "" {
		return "", path
	}
	return home, path[len(first):]
}

// ExpandText replaces ${VAR} in a text.
func ExpandText(text string, getenv func(string) string) string {
	return variableReference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$${" {
			return "${"
		}
		return getenv(match[2 : len(match)-1])
	})
}

// Environ returns a copy of entries with the agent's variables added.
func Environ(agent types.AgentConfig, entries []string) []string {
	entries = slices.Clone(entries)
	for name, value := range Expand(agent, environ.Get).Env {
		entries = append(entries, name+"="+value)
	}
	return entries
}
