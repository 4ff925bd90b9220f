package rules

import "time"

// Action is the one thing that the runner is to do before the next step. tmux may refuse
// it, or a crash may lose it, so the rules never assume that it happened: they go by
// the next observation.
type Action struct {
	Kind ActionKind
	// Args are the pieces of text to paste, or the keys to press.
	Args []string
	// Stamp is left on the pane by tmux together with the paste or the keys.
	Stamp string
	// Since is the time from which to read the transcript, for the kinds that do.
	Since time.Time

	// NeedsSync says to sync the journal first. After a crash of the machine, only a
	// synced record shows that a message's first Enter may have been pressed.
	NeedsSync bool
	// AllKeysRead says that the program has read all of a person's keys, so tmux need not
	// wait for a pause in their typing. Such a wait would give them time to press Enter.
	AllKeysRead bool
	// IsSpinning says that the agent is at work, so output that only repeats itself needs no step.
	IsSpinning bool
}

// ActionKind says what an Action does. The values appear in the transcripts in testdata.
type ActionKind string

// These actions are for both machines that read the screen.
const (
	// Wait does nothing until the pane prints something, or until NextStepAt.
	Wait ActionKind = ""
	// StepAgain takes another step at once.
	StepAgain ActionKind = "step again"
	// Paste pastes Args, unless the pane has changed since the observation.
	Paste ActionKind = "paste"
	// Press presses the keys in Args, on the same condition.
	Press ActionKind = "press"
	// AnswerDialog is Press, followed by ConfirmAnswer if tmux took the keys.
	AnswerDialog ActionKind = "answer"
	// ForceKeys presses the keys in Args whatever the pane shows.
	ForceKeys ActionKind = "force"
	// Collect gathers a turn's reply, for FullScreenMachine.HandleReply or with LineMachine.CollectOutput.
	Collect ActionKind = "collect"
)

// These actions are for a FullScreenMachine.
const (
	// CheckDraft reads the transcript, for HandleDraftCheck.
	CheckDraft ActionKind = "check draft"
	// CheckRefusal reads the transcript, for HandleRefusalCheck.
	CheckRefusal ActionKind = "check refusal"
	// MeasureCPU reads the processor time of the agent's commands, for HandleCPUTime.
	MeasureCPU ActionKind = "measure"
	// EndUnconfined ends an agent that does not use its sandbox.
	EndUnconfined ActionKind = "end unconfined"
)

// These actions are for a LineMachine.
const (
	// ClearHistory drops the pane's scrollback.
	ClearHistory ActionKind = "clear history"
	// RestartProgram restarts a program that will not drop a statement that a message left open.
	RestartProgram ActionKind = "restart"
)
