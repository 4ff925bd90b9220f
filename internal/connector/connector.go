// Package connector finds agents with Lua connectors, and holds sessions with
// them. A script runs only in a worker, a child of this program, so nothing
// that it does can harm the caller. Its errors read `file:line: message`.
package connector

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"crux/internal/connector/catalog"
	"crux/internal/connector/luavm"
	"crux/internal/connector/session"
)

// The time limits. Those of a call and of opening hold where the caller sets none.
const (
	fingerprintLimit = 5 * time.Second
	// neededLimit is for a fingerprint without which the caller fails, as a team's start would on a busy machine.
	neededLimit = 30 * time.Second
	callLimit   = 2 * time.Minute
	closeLimit  = 5 * time.Second
)

// Description is what a script says of itself.
type Description struct {
	Name      string   `json:"name"`
	ShortName string   `json:"short_name"`
	Functions []string `json:"functions"`
}

// Fingerprint says whether and where a connector's agent is installed.
type Fingerprint struct {
	Available   bool   `json:"available"`
	ProcessPath string `json:"process_path"`
	Version     string `json:"version"`
	// Optional says that a session may open although nothing was found.
	Optional bool `json:"optional,omitempty"`
}

// Context is what a function's `ctx` is made from.
type Context struct {
	ProcessPath string
	Semantic    bool
	// SignInOnly says that of a recon only `authenticated` is wanted.
	SignInOnly bool
	Settings   session.Settings
}

// Describe loads a script and checks its shape.
func Describe(ctx context.Context, script catalog.Script) (description Description, err error) {
	ctx, cancel := limit(ctx, fingerprintLimit)
	defer cancel()
	encoded, err := once(ctx, script, inspection(script), nil, request{Op: opDescribe})
	if err == nil {
		err = json.Unmarshal(encoded, &description)
	}
	return description, err
}

// inspection keeps away from a project, whose files an agent or a version manager would obey.
func inspection(script catalog.Script) session.Settings {
	if script.Origin == catalog.Project {
		return session.Settings{}
	}
	return session.Settings{Dir: "/"}
}

// Call runs one function in a VM of its own, and returns its result. That is
// null if the script lacks the function, as is any empty table in it. The
// client may be nil.
func Call(ctx context.Context, script catalog.Script, function string, given Context, client session.Client) (json.RawMessage, error) {
	ctx, cancel := limitByDefault(ctx)
	defer cancel()
	return once(ctx, script, withHome(given.Settings, script), client, request{
		Op: opCall, Text: function, Context: luavm.Context{ProcessPath: given.ProcessPath, Semantic: given.Semantic, SignInOnly: given.SignInOnly},
	})
}

func once(ctx context.Context, script catalog.Script, settings session.Settings, client session.Client, r request) (json.RawMessage, error) {
	w, err := startWorker(ctx, script, settings, client)
	if err != nil {
		return nil, err
	}
	defer w.end()
	result, err := w.ask(ctx, r)
	return result.JSON, err
}

// overdue is the end of one of this package's own limits.
type overdue time.Duration

func (o overdue) Error() string { return fmt.Sprint("timed out after ", time.Duration(o)) }

func limit(ctx context.Context, patience time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, patience, overdue(patience))
}

func limitByDefault(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, limited := ctx.Deadline(); limited {
		return ctx, func() {}
	}
	return limit(ctx, callLimit)
}
