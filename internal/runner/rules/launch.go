package rules

import (
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// toolsTimeout limits the wait for an agent to load crux's tools, since a policy can forbid every MCP server.
const toolsTimeout = 15 * time.Second

// BeginLaunch records that the runner is about to launch the agent.
func (a *Agent) BeginLaunch(isRestart bool) {
	if a.Plugin != a.settings.Config.Plugin {
		a.Plugin = a.settings.Config.Plugin
		a.DropSession()
	}
	a.IsDroppingSession = false
	if isRestart {
		a.Restarts++
	}
	a.startSince = a.now
}

// DropSession has the next launch start a new conversation.
func (a *Agent) DropSession() {
	a.Session = ""
	a.IsSessionUnused = true
}

// ResetMachine replaces the machine with a new one, of the kind that IsConnector and the settings call for.
func (a *Agent) ResetMachine() {
	a.kinds = kindRecords{}
	a.machine = a.newMachine()
}

// SetCommand records the command that the plugin has chosen for this launch.
func (a *Agent) SetCommand(command plugins.Command) {
	if command.Notice != "" {
		a.Emit(runner.Notice{Cause: types.CauseOther, Text: command.Notice})
	}
	a.warnIfNotResumed(command.Session)
	a.IsSessionUnused = a.IsSessionUnused || a.Session == "" || command.Session != a.Session
	a.Session = command.Session
	a.SpoolOffset = 0
	a.kinds.SubmitKeys = command.SubmitKeys
	a.kinds.InterruptKeys = command.InterruptKeys
	a.kinds.NoTools = command.NoTools
	a.IsConfined = a.settings.Config.Sandbox
	a.kinds.NeedsProof = command.NeedsProof
	a.kinds.AlwaysAsk = command.AlwaysAsk
}

// warnIfNotResumed emits a notice if a launch is in another conversation than the one it should resume.
func (a *Agent) warnIfNotResumed(session string) {
	// Without hooks, an agent that names its own conversation may exit before crux has learnt the name.
	isUnnamed := a.Session == "" && a.settings.Traits.FullScreen && !a.IsConnector
	isReplaced := a.Session != "" && session != a.Session
	if (isUnnamed || isReplaced) && !a.IsSessionUnused {
		const text = "its conversation could not be resumed, so it is in a new one and remembers no earlier message"
		a.Emit(runner.Notice{Cause: types.CauseOther, LostConversation: true, Text: text})
	}
}

// AdoptLaunch records that the runner has taken over a running agent. Its timeouts start again.
func (a *Agent) AdoptLaunch() {
	a.startSince = a.now
	a.phaseSince = a.now
	a.requestUsage()
}

// ExpectsTools reports whether the agent counts as started only once it has loaded crux's tools.
func (a *Agent) ExpectsTools() bool {
	return !a.HasStarted && a.settings.Traits.LateTools && !a.kinds.NoTools
}

// ExpectsProof reports whether the agent counts as started only once it has been seen to use its sandbox.
func (a *Agent) ExpectsProof() bool { return !a.HasStarted && a.kinds.NeedsProof }

// HasFinishedTurn reports whether a turn has ended in this launch.
func (a *Agent) HasFinishedTurn() bool { return a.hasFinishedTurn }

// Exit says how a launch has ended.
type Exit struct {
	// Result is runner.Died, or runner.Killed if a person had asked for the end.
	Result runner.Result
	Reason string
}

// EndLaunch records that the agent's processes are gone, and ends its turn.
func (a *Agent) EndLaunch(exit Exit) {
	a.machine.handleExit(exit)
	a.ResetMachine()
}

// handleExit implements Machine. It keeps only what the next launch needs.
func (a *Agent) handleExit(exit Exit) {
	switch {
	case a.Turn == nil:
	case a.isInPhase(phaseWaiting, phaseOffered, phasePasted) && a.Turn.Line == 0:
		a.returnMessage()
	default:
		a.failJob(exit.Result, exit.Reason+" during this message; it may be partly done")
	}
	a.Launch = Launch{
		Plugin: a.Plugin, Session: a.Session, IsSessionUnused: a.IsSessionUnused, StartedFor: a.StartedFor, Restarts: a.Restarts,
	}
	a.turnRecord = turnRecord{FinalReport: a.FinalReport, Parked: parkedMessage{ID: a.Parked.ID, Session: a.Parked.Session}}
	a.finishAnswer(ErrDialogGone)
	a.answeredAt = 0
	a.stall = stallWatch{}
	a.hasFinishedTurn = false
}
