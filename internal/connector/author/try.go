package author

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"crux/internal/connector"
	"crux/internal/connector/catalog"
	"crux/internal/connector/recon"
	"crux/internal/connector/session"
	"crux/internal/redact"
	"crux/pkg/types"
)

// Status is the result of a step.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Step is the result of testing one part of a connector. Its texts are untrusted.
type Step struct {
	Name   string `json:"step"`
	Status Status `json:"status"`
	// Detail is the result, the error, or why the step was skipped.
	Detail string `json:"detail"`
	// Notes are the script's log messages, and the permissions that its agent was refused.
	Notes        []string `json:"notes"`
	Milliseconds int64    `json:"ms"`
}

// TryOptions configures Try.
type TryOptions struct {
	// Dir is the absolute path of the folder to work in.
	Dir string
	// Prompt is the turn's text. Without one no session is opened.
	Prompt string
	// Timeout applies to each step.
	Timeout time.Duration
	// OnStep is called after each step.
	OnStep func(Step)
}

// skipError is returned by a step that has nothing to test.
type skipError string

func (s skipError) Error() string { return string(s) }

// Try tests the parts of a connector one after another. ok is true if no step failed.
func Try(ctx context.Context, script catalog.Script, options TryOptions) (steps []Step, ok bool) {
	r := &tester{TryOptions: options, script: script, settings: session.Settings{Dir: options.Dir, Permission: types.PermissionStandard}}
	// do runs a step, unless skipReason is set. It returns the skipReason for the steps that depend on this one.
	do := func(name, skipReason string, try func(context.Context) (string, error)) string {
		step := Step{Name: name, Status: Skipped, Detail: skipReason, Notes: []string{}}
		if skipReason == "" {
			step = r.runStep(ctx, name, try)
		}
		steps = append(steps, step)
		options.OnStep(step)
		switch step.Status {
		case Failed:
			return "an earlier step did not pass"
		case Skipped:
			return cmp.Or(skipReason, "the "+name+" step was skipped")
		}
		return ""
	}
	afterLoad := do("load", "", r.load)
	afterFingerprint := do("fingerprint", afterLoad, r.fingerprint)
	do("domains", afterLoad, r.domains)
	do("recon", afterLoad, r.recon)
	afterSession := do("session", afterFingerprint, r.open)
	do("turn", afterSession, r.turn)
	do("close", afterSession, r.close)
	return steps, !slices.ContainsFunc(steps, func(step Step) bool { return step.Status == Failed })
}

// tester holds the state of one Try. It is also the client of the session under test.
type tester struct {
	TryOptions
	script    catalog.Script
	settings  session.Settings
	functions []string
	found     connector.Fingerprint
	session   *connector.Session

	mu    sync.Mutex
	notes []string
}

func (r *tester) runStep(ctx context.Context, name string, try func(context.Context) (string, error)) Step {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	start := time.Now()
	detail, err := try(ctx)
	step := Step{Name: name, Status: OK, Detail: detail, Milliseconds: time.Since(start).Milliseconds()}
	switch {
	case errors.As(err, new(skipError)):
		step.Status = Skipped
		step.Detail = err.Error()
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		step.Status = Failed
		step.Detail = fmt.Sprintf("no answer within %s", r.Timeout)
	case err != nil:
		step.Status = Failed
		step.Detail = redact.Text(err.Error(), os.Environ())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	step.Notes = append([]string{}, r.notes...)
	r.notes = nil
	return step
}

// Show records an update as a note, unless it is part of the reply or only completes a tool call.
func (r *tester) Show(update session.Update) {
	const maxNotes = 50
	r.mu.Lock()
	defer r.mu.Unlock()
	isNote := update.Kind != session.Text && update.Kind != session.Thought && update.Status != session.CallCompleted
	if isNote && len(r.notes) < maxNotes {
		r.notes = append(r.notes, string(update.Kind)+": "+redact.Text(update.Text, os.Environ()))
	}
}

// Permit refuses every request, since a test asks nobody.
func (r *tester) Permit(_ context.Context, request session.PermissionRequest) bool {
	r.Show(session.Update{Kind: session.Warning, Text: "refused: " + request.Summary})
	return false
}

func (r *tester) load(ctx context.Context) (string, error) {
	description, err := checkScript(ctx, r.script)
	if err == nil {
		r.functions = description.Functions
		r.script.ShortName = description.ShortName
	}
	return fmt.Sprintf("%s (%s), with %s", description.Name, description.ShortName, strings.Join(r.functions, ", ")), err
}

func (r *tester) fingerprint(ctx context.Context) (_ string, err error) {
	r.found, err = connector.FreshFingerprint(ctx, r.script)
	if err == nil && !r.found.Available {
		err = errors.New("the agent is not found; install it, or correct the script's fingerprint")
	}
	return strings.TrimSpace("available " + r.found.ProcessPath + " " + r.found.Version), err
}

func (r *tester) domains(ctx context.Context) (string, error) {
	var domains []string
	var pattern string
	if !slices.Contains(r.functions, "intercept_domains") && !slices.Contains(r.functions, "intercept_url_pattern") {
		return "", skipError("the script has no intercept_domains")
	}
	if err := r.call(ctx, "intercept_domains", "a list of hosts", &domains); err != nil {
		return "", err
	}
	if err := r.call(ctx, "intercept_url_pattern", "a string", &pattern); err != nil || pattern == "" {
		return strings.Join(domains, ", "), err
	}
	return strings.Join(domains, ", ") + "; URLs that match " + pattern, nil
}

func (r *tester) call(ctx context.Context, function, shape string, result any) error {
	options := connector.CallOptions{ProcessPath: r.found.ProcessPath, Settings: r.settings}
	data, err := connector.Call(ctx, r.script, function, options, r)
	if err == nil && json.Unmarshal(data, result) != nil {
		return fmt.Errorf("%s must return %s, not %.100s", function, shape, data)
	}
	return err
}

func (r *tester) recon(ctx context.Context) (string, error) {
	if !slices.Contains(r.functions, "recon") {
		return "", skipError("the script has no recon")
	}
	result, err := recon.Run(ctx, r.script, recon.Options{Dir: r.Dir})
	return fmt.Sprintf("config files: %d, MCP servers: %d, skills: %d, sessions: %d, projects: %d",
		len(result.Config), len(result.Tools.MCPServers), len(result.Tools.Skills), len(result.Sessions), len(result.ProjectPaths)), err
}

func (r *tester) open(ctx context.Context) (_ string, err error) {
	switch {
	case !slices.Contains(r.functions, "session_transact"):
		return "", skipError("the script has no session_transact")
	case r.Prompt == "":
		return "", skipError("there is no prompt")
	}
	r.session, err = connector.Open(ctx, r.script, r.settings, r)
	return "opened in " + r.Dir, err
}

func (r *tester) turn(ctx context.Context) (string, error) {
	reply, err := r.session.Prompt(ctx, r.Prompt)
	return reply.Text, err
}

func (r *tester) close(context.Context) (string, error) {
	r.session.Close()
	return "closed", nil
}
