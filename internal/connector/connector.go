// Package connector runs Lua connectors: it finds their agents (Scan), calls single functions of a script
// (Call) and holds sessions (Open).
//
// A script runs only in a worker, which is a child process of this program, so it cannot crash or hang the
// caller. A script's errors have the form `file:line: message`.
//
// Start reading at session.go. worker.go is the parent's side of a worker, serve.go is the child's side, and
// protocol.go defines their messages.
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

// Description is a script's names and the functions that it defines.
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
	// Optional is true if a session may be opened even though the agent was not found.
	Optional bool `json:"optional,omitempty"`
}

// CallOptions holds the values from which a Lua function's `ctx` argument is built.
type CallOptions struct {
	ProcessPath string
	Semantic    bool
	// SignInOnly tells a recon that the caller needs only the field `authenticated`.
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

// inspectionSettings returns the settings for describing or fingerprinting a script. Only a project's own
// script runs in the project's folder, because an agent or a version manager would obey the files there.
func inspectionSettings(script catalog.Script) session.Settings {
	if script.Origin == catalog.Project {
		return session.Settings{}
	}
	return session.Settings{Dir: "/"}
}

// Call runs one function of a script in a new VM and returns its result as JSON. The result is null if the
// script lacks the function, and every empty table in it becomes null. client may be nil.
func Call(
	ctx context.Context, script catalog.Script, function string, options CallOptions, client session.Client,
) (json.RawMessage, error) {
	ctx, cancel := withDefaultTimeout(ctx)
	defer cancel()
	return callInNewWorker(ctx, script, withHome(options.Settings, script), client, request{
		Op:      opCall,
		Text:    function,
		Context: luavm.CallContext{ProcessPath: options.ProcessPath, Semantic: options.Semantic, SignInOnly: options.SignInOnly},
	})
}

func callInNewWorker(
	ctx context.Context, script catalog.Script, settings session.Settings, client session.Client, r request,
) (json.RawMessage, error) {
	w, err := startWorker(ctx, script, settings, client)
	if err != nil {
		return nil, err
	}
	defer w.kill()
	result, err := w.call(ctx, r)
	return result.JSON, err
}

// withHome sets a default Home for an agent outside a team: a folder for its connector in the user's data
// folder.
func withHome(settings session.Settings, script catalog.Script) session.Settings {
	data, err := fileutil.UserDir("XDG_DATA_HOME", ".local/share")
	if settings.Home == "" && err == nil && filepath.IsLocal(script.ShortName) {
		settings.Home = filepath.Join(data, "homes", script.ShortName)
	}
	return settings
}
