package opencode

import (
	"cmp"
	_ "embed" // for the plugin
	"encoding/json"
	"net/url"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

//go:embed hooks.js
var hookPlugin string

// addHookPlugin makes OpenCode load hooks.js, which reports to launch.Hook. It does nothing if
// hooks are off.
func addHookPlugin(command *plugins.Command, launch plugins.LaunchContext) error {
	if launch.Hook == nil {
		return nil
	}
	if launch.Getenv(tuiFiles.variable) != "" {
		// The paths in that file are relative to it, so a copy would not do.
		command.Notice = "runs without hooks, as " + tuiFiles.variable + " names a file of yours; " +
			"move that to tui.json to have its tool calls logged"
		return nil
	}
	path, err := kit.WriteFile(launch.Dir, "opencode-hooks.mjs", hookPlugin, 0o600)
	if err != nil {
		return err
	}
	plugin := url.URL{Scheme: "file", Path: path}
	options := object{
		{"hook", launch.Hook},
		{"progress", launch.ProgressFile},
		{"store", storePath(launch.Getenv)},
		{"log", filepath.Join(dataDir(launch.Getenv), "log")},
	}
	config, _ := json.Marshal(object{{"plugin", [][]any{{plugin.String(), options}}}})
	command.Env[tuiFiles.variable], err = kit.WriteFile(launch.Dir, "opencode-tui.json", string(config), 0o600)
	return err
}

// hookEvent is what hooks.js reports.
type hookEvent struct {
	Event           plugins.SignalKind
	Session, Prompt string
	Unprompted      bool

	// Since is when the turn began, in Unix milliseconds. Error is the turn's last error.
	Since      int64
	Store      string
	Error      *storedError
	Background []plugins.BackgroundTask

	ID, Tool         string
	Input            json.RawMessage
	Failed, Detached bool
}

// ReadHook parses the payload that hooks.js passes to the hook.
func (Plugin) ReadHook(payload []byte) (plugins.Signal, bool) {
	var event hookEvent
	if json.Unmarshal(payload, &event) != nil {
		return plugins.Signal{}, false
	}
	switch event.Event {
	case plugins.TurnStarted:
		return plugins.Signal{Kind: event.Event, Session: event.Session, Prompt: event.Prompt, Unprompted: event.Unprompted}, true
	case plugins.TurnEnded:
		if outcome, ended := event.outcome(); ended {
			return plugins.Signal{Kind: event.Event, Session: event.Session, Outcome: outcome, Background: event.Background}, true
		}
	case plugins.ToolStarted, plugins.ToolEnded, plugins.PermissionRequested:
		call := plugins.ToolCall{
			ID: event.ID, Name: event.Tool, Subject: event.subject(), Failed: event.Failed, Detached: event.Detached,
		}
		return plugins.Signal{Kind: event.Event, Tool: call}, true
	default:
	}
	return plugins.Signal{}, false
}

// outcome reads how the turn ended from the store. The event's error fills a gap: the store
// never gets an error from before the model's first step, and gets others late.
func (e hookEvent) outcome() (plugins.Outcome, bool) {
	outcome, ended := turnSince(e.Store, e.Session, time.UnixMilli(e.Since))
	if e.Error != nil && (!ended || outcome.Ending == types.EndInterrupted) {
		return e.Error.outcome(), true
	}
	return outcome, ended
}

func (e hookEvent) subject() string {
	input := gjson.ParseBytes(e.Input)
	return cmp.Or(input.Get("command").Str, input.Get("filePath").Str, input.Get("url").Str, kit.ToolSubject(input))
}
