// Package initialize implements `crux init`, which writes a project's first team file.
// It runs no agent, and none of the project's commands.
//
// presets.go has the teams on offer, and config.yaml.tmpl turns a Team into the file. The
// template names Go fields and methods, so a rename must be repeated there.
//
// checks.go detects the project's set-up command and gates. It relies on one file for each
// language, and on the ci_*.go files, which read the project's CI configuration.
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

// Team is the content of a first team file.
type Team struct {
	// Preset is the name of the preset that the team was made from.
	Preset string
	Agents []Member
	// REPL is the program that the team runs if no coding agent is installed; nil otherwise.
	REPL *REPL
	// Example is a first message for the first agent.
	Example string
	// Checks are written as settings if the agents have worktrees, and otherwise as comments.
	Checks Checks
	// IsUnattended is true if the agents give each other work, perhaps with no person present.
	IsUnattended bool
	// WorktreeErr says why several writers have to share one folder. It is nil if they do not.
	WorktreeErr error
}

// Member is one agent of a Team.
type Member struct {
	Name         string           `json:"name"`
	Role         string           `json:"role"`
	Plugin       string           `json:"plugin"`
	Permission   types.Permission `json:"permission"`
	Instructions []string         `json:"-"` // line by line
	Worktree     bool             `json:"worktree"`
	Sandbox      bool             `json:"sandbox"`
}

// REPL is a regex plugin for a common program. Env is YAML.
type REPL struct{ Name, Binary, ReadyPattern, ErrorPattern, Env, example string }

// Each ReadyPattern also matches the continuation prompt, so that a message can have several lines.
var repls = []REPL{
	{
		Name: "python", Binary: "python3", example: "print(6 * 7)",
		ReadyPattern: `^(>>>|\.\.\.) $`, ErrorPattern: `^(\w*(?:Error|Exception)\b.*)`,
		Env: `{PYTHON_BASIC_REPL: "1"} # no automatic indenting`,
	},
	{
		Name: "node", Binary: "node", example: "6 * 7",
		ReadyPattern: `^(>|\.\.\.|\|) $`, ErrorPattern: `^Uncaught:?\s+(.+)`,
	},
	{
		Name: "shell", Binary: "sh", example: "echo $((6 * 7))",
		ReadyPattern: `^(sh|more)> $`, ErrorPattern: `^\S*sh: (.+)`,
		Env: `{PS1: "sh> ", PS2: "more> ", ENV: null}`,
	},
}

// FallbackTeam returns the team for a machine with no coding agent: one REPL.
func FallbackTeam() (Team, error) {
	for _, repl := range repls {
		if _, err := exec.LookPath(repl.Binary); err == nil {
			member := Member{Name: "engineer", Role: "engineer", Plugin: repl.Name, Permission: types.PermissionStandard}
			return Team{Preset: "solo", Agents: []Member{member}, REPL: &repl, Example: repl.example}, nil
		}
	}
	return Team{}, fmt.Errorf("no coding agent (%s) is on PATH, nor python3, node or sh; install one, or correct PATH",
		strings.Join(pluginloader.Adapters(), ", "))
}

// IsPair reports whether the team is an engineer and a reviewer, who need routes between them.
func (t Team) IsPair() bool { return t.Preset == "pair" }

func (t Team) render() (string, error) {
	var text strings.Builder
	funcs := template.FuncMap{"scalar": yamlScalar, "items": yamlItems, "sources": sourceList}
	tmpl, err := template.New("config").Funcs(funcs).Parse(fileTemplate)
	if err != nil {
		return "", err
	}
	err = tmpl.Execute(&text, t)
	return text.String(), err
}

// yamlScalar formats a command for YAML, with quotes unless it reads the same without them.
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
