// Package connector finds agents with Lua connectors, and holds sessions with
// them. A script runs only in a worker, a child of this program, so nothing
// that it does can harm the caller. Its errors read `file:line: message`.
package connector

import (
	"context"
	"encoding/json"
	"path/filepath"

	"crux/internal/connector/catalog"
	"crux/internal/connector/luavm"
	"crux/internal/connector/session"
	"crux/internal/fileutil"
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
	ctx, cancel := withTimeout(ctx, fingerprintTimeout)
	defer cancel()
	encoded, err := callInNewWorker(ctx, script, inspectionSettings(script), nil, request{Op: opDescribe})
	if err == nil {
		err = json.Unmarshal(encoded, &description)
	}
	return description, err
}

// inspectionSettings keeps away from a project, whose files an agent or a version manager would obey.
func inspectionSettings(script catalog.Script) session.Settings {
	if script.Origin == catalog.Project {
		return session.Settings{}
	}
	return session.Settings{Dir: "/"}
}

// Call runs one function in a VM of its own, and returns its result. That is
// null if the script lacks the function, as is any empty table in it. The
// client may be nil.
func Call(ctx context.Context, script catalog.Script, function string, options Context, client session.Client) (json.RawMessage, error) {
	ctx, cancel := withDefaultTimeout(ctx)
	defer cancel()
	return callInNewWorker(ctx, script, withHome(options.Settings, script), client, request{
		Op: opCall, Text: function, Context: luavm.CallContext{ProcessPath: options.ProcessPath, Semantic: options.Semantic, SignInOnly: options.SignInOnly},
	})
}

func callInNewWorker(ctx context.Context, script catalog.Script, settings session.Settings, client session.Client, r request) (json.RawMessage, error) {
	w, err := startWorker(ctx, script, settings, client)
	if err != nil {
		return nil, err
	}
	defer w.kill()
	result, err := w.call(ctx, r)
	return result.JSON, err
}

// withHome gives an agent outside a team its connector's folder among the user's data.
func withHome(settings session.Settings, script catalog.Script) session.Settings {
	data, err := fileutil.UserDir("XDG_DATA_HOME", ".local/share")
	if settings.Home == "" && err == nil && filepath.IsLocal(script.ShortName) {
		settings.Home = filepath.Join(data, "homes", script.ShortName)
	}
	return settings
}
