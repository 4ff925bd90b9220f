// Package doctor implements `crux doctor`, which finds what is wrong with a machine's
// set-up for crux. Start with Check, which calls each check.
//
// Check runs only tmux, git and the adapters' programs from the user's PATH, so it is
// safe in a project that was just cloned. CheckLive runs the project's own commands and agents, and is not.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/config"
	"crux/internal/redact"
	"crux/internal/sandbox"
	"crux/internal/setup"
	"crux/internal/tmux"
	"crux/pkg/types"
)

// Level is how bad a finding is.
type Level string

// The levels. Only a failure keeps a team from working.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failure Level = "failure"
)

// Finding is the result of one check. Every warning and failure has a Fix.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// Person is true if this is something that would have work wait for a person.
	Person bool `json:"person"`
	// Output is the part of a failed command's output that shows the cause. Log is the
	// file with all of it.
	Output string `json:"output,omitempty"`
	Log    string `json:"log,omitempty"`
}

// Check checks this machine, and the project around dir if there is one.
func Check(ctx context.Context, dir string) []Finding {
	findings := []Finding{checkTmux(), checkRuntime()}
	cfg, projectFindings := checkProject(ctx, dir)
	return redactSecrets(slices.Concat(findings, checkSandbox(cfg), checkAdapters(ctx, cfg), projectFindings))
}

func redactSecrets(findings []Finding) []Finding {
	for i, finding := range findings {
		findings[i].Message = redact.Text(finding.Message, os.Environ())
		findings[i].Output = redact.Text(finding.Output, os.Environ())
	}
	return findings
}

func newFinding(check string, level Level, message, fix string) Finding {
	return Finding{Check: check, Level: level, Message: message, Fix: fix}
}

// personFinding returns a finding about something that would have work wait for a person.
func personFinding(check string, level Level, message, fix string) Finding {
	return Finding{Check: check, Level: level, Message: message, Fix: fix, Person: true}
}

func okFinding(check, format string, args ...any) Finding {
	return Finding{Check: check, Level: OK, Message: fmt.Sprintf(format, args...)}
}

// findingFromText splits a text in the form of crux's errors, "what is wrong; how to fix it".
// If the text has no second half, the fix is defaultFix.
func findingFromText(check string, level Level, text, defaultFix string) Finding {
	message, fix, _ := strings.Cut(text, "; ")
	return Finding{Check: check, Level: level, Message: message, Fix: cmp.Or(fix, defaultFix)}
}

func checkTmux() Finding {
	version, err := tmux.Version()
	if err != nil {
		return findingFromText("tmux", Failure, err.Error(), "install tmux again")
	}
	return okFinding("tmux", "version %s", version)
}

// checkRuntime opens a socket as a supervisor would, in a temporary project.
func checkRuntime() Finding {
	const fix = "let crux create folders and sockets there"
	p, err := setup.NewTempProject("doctor")
	if err != nil {
		return findingFromText("runtime", Failure, err.Error(), fix)
	}
	if err := errors.Join(tryListen("unix", p.Socket()), setup.RemoveTempProject(p)); err != nil {
		return findingFromText("runtime", Failure, err.Error(), fix)
	}
	return okFinding("runtime", "%s is private to you, and crux can create sockets in it", filepath.Dir(p.Runtime()))
}

func tryListen(network, address string) error {
	listener, err := net.Listen(network, address)
	if err != nil {
		return err
	}
	return listener.Close()
}

// checkSandbox says whether this machine can confine, if one of the team's agents needs that. cfg may be nil.
func checkSandbox(cfg *config.Config) []Finding {
	needsIt := func(agent types.AgentConfig) bool { return agent.Sandbox && (agent.Node == "" || agent.Worktree) }
	if cfg == nil || !slices.ContainsFunc(cfg.Agents, needsIt) {
		return nil
	}
	if err := sandbox.Check(); err != nil {
		return []Finding{findingFromText("sandbox", Failure, err.Error(), "remove `sandbox: true`")}
	}
	return []Finding{okFinding("sandbox", "this machine can confine commands")}
}
