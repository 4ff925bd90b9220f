package claude

import (
	"cmp"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// hookEvents are the events that ReadHook understands. None fires on an interrupt.
var hookEvents = []string{
	"SessionStart", "UserPromptSubmit", "Stop", "StopFailure",
	"PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest",
}

// ReadHook understands what Claude Code passes to a hook.
func (Plugin) ReadHook(payload []byte) (plugins.Signal, bool) {
	return kit.ReadHook(payload, failed)
}

// failed reads an error as hooks and transcripts give it: a kind, and the words shown.
func failed(kind, text string) plugins.Outcome {
	outcome := plugins.Outcome{Ending: types.EndFailed, Error: cmp.Or(text, kind)}
	switch kind {
	case "rate_limit":
		outcome.Ending = types.EndLimited
	case "server_error", "overloaded":
		outcome.Ending = types.EndUnreachable
	case "unknown", "":
		outcome.Ending = failure(text)
	}
	return outcome
}
