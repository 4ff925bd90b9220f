package plugins

// Hooked parses the payloads that an agent passes to LaunchContext.Hook.
type Hooked interface {
	ReadHook(payload []byte) (Signal, bool)
}

// Signal is something that an agent reported about itself.
type Signal struct {
	Kind SignalKind
	// Session is the agent's current conversation.
	Session string
	// Prompt is the submitted text, for TurnStarted. Unprompted means that the agent started the
	// turn by itself, as it does when its background work ends.
	Prompt     string
	Unprompted bool
	// Outcome is set for TurnEnded. Continued means that it replaces the previous outcome, because
	// one of the user's hooks made the same turn continue.
	Outcome   Outcome
	Continued bool
	// Background is the work that still runs, for TurnEnded.
	Background []BackgroundTask
	// Tool is set for ToolStarted, ToolEnded and PermissionRequested.
	Tool ToolCall
}

// SignalKind is what a Signal reports.
type SignalKind string

// The kinds of signal.
const (
	SessionStarted      SignalKind = "session_started"
	TurnStarted         SignalKind = "turn_started"
	TurnEnded           SignalKind = "turn_ended"
	ToolStarted         SignalKind = "tool_started"
	ToolEnded           SignalKind = "tool_ended"
	PermissionRequested SignalKind = "permission_requested"
)

// ToolCall is one use of a tool, by an agent or by one of its subagents.
type ToolCall struct {
	// ID is the agent's name for the call, or "" if this hook does not give it.
	ID string `json:"ID,omitempty"`
	// Name is the tool's name. Subject is all that a person must see to judge the call: the whole
	// command, the file, or else the input as JSON.
	Name    string `json:"Name"`
	Subject string `json:"Subject"`
	// IsConfinable is set for a PermissionRequested whose call a sandbox would hold: a command, or an edit that
	// has passed the guard. crux approves it if the agent has a sandbox.
	IsConfinable bool `json:"Confinable,omitempty"`
	// Failed is set for a ToolEnded whose tool reported an error.
	Failed bool `json:"Failed,omitempty"`
	// Detached is set for a ToolEnded whose work continues in the background.
	Detached bool `json:"Detached,omitempty"`
}

// BackgroundTask is work that continues after a turn. When it ends, the agent starts a new turn.
type BackgroundTask struct {
	ID          string `json:"ID"`
	Description string `json:"Description"`
	// Endless means that the task may never end: a shell command can be a server.
	Endless bool `json:"Endless"`
}
