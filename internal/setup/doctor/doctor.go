// Package doctor finds what is wrong with a machine's set-up for crux.
//
// Examine runs tmux, git and the adapters' programs from the user's own PATH, and nothing
// that a project names, so it is safe in one that was just cloned. Live is not.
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

	"crux/internal/redact"
	"crux/internal/setup"
	"crux/internal/tmux"
)

// Level is how bad a finding is.
type Level string

// The levels. Only a failure keeps a team from working.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failure Level = "failure"
)

// Finding is the result of one check. All but those that are OK have a Fix.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// Output is what a failed command printed of the cause, and Log the file with all of it.
	Output string `json:"output,omitempty"`
	Log    string `json:"log,omitempty"`
}

// Examine checks this machine, and the project around dir if there is one.
func Examine(ctx context.Context, dir string) []Finding {
	findings := []Finding{checkTmux(), checkRuntime()}
	cfg, ofProject := checkProject(ctx, dir)
	return redactSecrets(slices.Concat(findings, checkAdapters(ctx, cfg), ofProject))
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

func okFinding(check, format string, args ...any) Finding {
	return Finding{Check: check, Level: OK, Message: fmt.Sprintf(format, args...)}
}

// findingFromText splits a text of crux's usual form, "what; how to fix it". One with no
// second half gets the fallback.
func findingFromText(check string, level Level, text, fallback string) Finding {
	message, fix, _ := strings.Cut(text, "; ")
	return Finding{Check: check, Level: level, Message: message, Fix: cmp.Or(fix, fallback)}
}

func checkTmux() Finding {
	version, err := tmux.Version()
	if err != nil {
		return findingFromText("tmux", Failure, err.Error(), "install tmux again")
	}
	return okFinding("tmux", "version %s", version)
}

// checkRuntime opens a socket as a supervisor would, for a project of its own.
func checkRuntime() Finding {
	p, err := setup.NewTempProject("doctor")
	if err == nil {
		var listener net.Listener
		if listener, err = net.Listen("unix", p.Socket()); err == nil {
			err = listener.Close()
		}
		err = errors.Join(err, setup.RemoveTempProject(p))
	}
	if err != nil {
		return findingFromText("runtime", Failure, err.Error(), "let crux create folders and sockets there")
	}
	return okFinding("runtime", "%s is yours alone, and takes sockets", filepath.Dir(p.Runtime()))
}
