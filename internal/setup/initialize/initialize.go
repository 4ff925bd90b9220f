// Package initialize writes a project's first team file, from what is installed. It
// runs no agent, and none of the project's commands.
package initialize

import (
	_ "embed" // for the template
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"crux/internal/pluginloader"
	"crux/pkg/types"
)

//go:embed config.yaml.tmpl
var fileTemplate string

// Team is a first team.
type Team struct {
	Shape  string
	Agents []Member
	// REPL stands in when no adapter's program is installed; nil otherwise.
	REPL *REPL
	// Example is a first message for the first agent.
	Example string
	// Checks are in force where agents have worktrees, and otherwise shown in a comment.
	Checks Checks
	// IsUnattended says that its agents work on each other's word, with maybe nobody there.
	IsUnattended bool
}

// Member is one agent of a Team.
type Member struct {
	Name         string           `json:"name"`
	Role         string           `json:"role"`
	Plugin       string           `json:"plugin"`
	Permission   types.Permission `json:"permission"`
	Instructions []string         `json:"-"` // line by line
	Worktree     bool             `json:"worktree"`
}

// REPL is a regex plugin for a common program. Env is YAML.
type REPL struct{ Name, Binary, ReadyPattern, ErrorPattern, Env, example string }

// Each Ready includes the prompt for a further line, so that a message can have several.
var repls = []REPL{
	{"python", "python3", `^(>>>|\.\.\.) $`, `^(\w*(?:Error|Exception)\b.*)`, `{PYTHON_BASIC_REPL: "1"} # no automatic indenting`, "print(6 * 7)"},
	{"node", "node", `^(>|\.\.\.|\|) $`, `^Uncaught:?\s+(.+)`, "", "6 * 7"},
	{"shell", "sh", `^(sh|more)> $`, `^\S*sh: (.+)`, `{PS1: "sh> ", PS2: "more> ", ENV: null}`, "echo $((6 * 7))"},
}

// Fallback is the team for a machine with no coding agent: one REPL.
func Fallback() (Team, error) {
	for _, repl := range repls {
		if _, err := exec.LookPath(repl.Binary); err == nil {
			member := Member{Name: "engineer", Role: "engineer", Plugin: repl.Name, Permission: types.PermissionStandard}
			return Team{Shape: "solo", Agents: []Member{member}, REPL: &repl, Example: repl.example}, nil
		}
	}
	return Team{}, fmt.Errorf("no coding agent (%s) is on PATH, nor python3, node or sh; install one, or correct PATH", strings.Join(pluginloader.Adapters(), ", "))
}

func (t Team) render() (string, error) {
	var text strings.Builder
	tmpl, err := template.New("config").Funcs(template.FuncMap{"scalar": yamlScalar, "items": yamlItems, "sources": sourceList}).Parse(fileTemplate)
	if err != nil {
		return "", err
	}
	err = tmpl.Execute(&text, t)
	return text.String(), err
}

// yamlScalar writes a command for YAML, in quotes unless it reads the same without.
func yamlScalar(command string) string {
	if matches(`^[\w.(]([\w@%+=./&() -]|:\w)*$`, command) {
		return command
	}
	return strconv.Quote(command)
}

func yamlItems(commands []string) string {
	var written []string
	for _, command := range commands {
		written = append(written, yamlScalar(command))
	}
	return strings.Join(written, ", ")
}

func sourceList(steps []Step) string {
	var files []string
	for _, step := range steps {
		files = append(files, step.From)
	}
	return strings.Join(slices.Compact(files), ", ")
}
