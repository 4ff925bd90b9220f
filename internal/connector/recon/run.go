package recon

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"crux/internal/connector"
	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
	"crux/pkg/types"
)

// A semantic recon gets longer, because it waits for a model's answer.
const (
	defaultTimeout  = time.Minute
	semanticTimeout = 5 * time.Minute
)

const maxWarnings = 100

// Options says how a recon is run.
type Options struct {
	// Dir is the current folder, which counts as a project.
	Dir string
	// Semantic lets the connector ask the agent for its tools, which spends tokens.
	Semantic bool
}

// Run runs a connector's recon. The agent need not be installed, since its files may exist anyway.
func Run(ctx context.Context, script catalog.Script, options Options) (Result, error) {
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return Result{}, fmt.Errorf("find the current folder: %w", err)
	}
	timeout := defaultTimeout
	if options.Semantic {
		timeout = semanticTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	found, fingerprintErr := connector.CachedFingerprint(ctx, script)
	var warnings warningCollector
	returned, err := connector.Call(ctx, script, "recon", connector.CallOptions{
		ProcessPath: found.ProcessPath,
		Semantic:    options.Semantic,
		Settings:    session.Settings{Dir: dir, Permission: types.PermissionReadonly},
	}, &warnings)
	if err != nil && ctx.Err() != nil {
		return Result{}, fmt.Errorf("the recon of %s did not end: %w", script.ShortName, ctx.Err())
	}
	if err != nil {
		// The error is redacted and not wrapped, since it may quote a secret.
		return Result{}, fmt.Errorf("the recon of %s failed: %s", script.ShortName, newReader().note(err.Error()))
	}
	if fingerprintErr != nil {
		warnings = append(warnings, "the fingerprint failed: "+fingerprintErr.Error())
	} else if !found.Available {
		warnings = append(warnings, "the agent's program was not found")
	}
	return readResult(returned, warnings...)
}

// warningCollector is a session.Client that keeps a script's first warnings and refuses every permission.
type warningCollector []string

func (w *warningCollector) Show(update session.Update) {
	if update.Kind == session.Warning && len(*w) < maxWarnings {
		*w = append(*w, update.Text)
	}
}

func (w *warningCollector) Permit(context.Context, session.PermissionRequest) bool { return false }
