package pane

import (
	"slices"
	"strings"
	"time"

	"crux/internal/runner"
	"crux/internal/runner/rules"
	"crux/internal/tmux"
	"crux/pkg/types"
)

// adoptedTurnTimeout limits the wait for an adopted turn that shows a prompt but does not
// end. It is longer than the rules wait at the prompt of a program that is listening.
const adoptedTurnTimeout = 4 * time.Second

// reconcile compares the journal with the store's jobs, at the runner's start. A turn may have ended
// while no runner watched, so it is checked before a request or a change of settings can cut it off.
func (r *Runner) reconcile(open *runner.Job, recalled []runner.Job) {
	if r.agent.AttachJob(recalled) {
		r.checkAdoptedTurn()
		r.agent.Resume(open, recalled...)
	} else {
		r.agent.Resume(open, recalled...)
		r.checkAdoptedTurn()
	}
	r.handleRequests()
	if !r.isStopped && r.pane != nil && r.agent.Tag != "" {
		r.keepOrRestart()
	}
}

// checkAdoptedTurn takes steps until a message's turn has ended, or is seen to be still running.
func (r *Runner) checkAdoptedTurn() {
	r.isCheckingTurn = true
	defer func() { r.isCheckingTurn = false }()
	deadline := time.After(adoptedTurnTimeout)
	for r.agent.IsMessageInFlight() && r.agent.Tag != "" && r.agent.Plugin == r.spec.Agent.Plugin {
		if r.step() {
			continue
		}
		if !r.agent.IsMessageInFlight() || r.agent.IsTurnRunning() {
			return
		}
		select {
		case <-time.After(rules.MinPollInterval):
		case <-deadline:
			return
		}
	}
}

// adopt takes over the launch that the journal names.
func (r *Runner) adopt() error {
	if err := r.findPane(); err != nil {
		return err
	}
	r.keepOrRestart()
	return nil
}

// findPane looks for the agent's pane, of any launch, and uses it.
func (r *Runner) findPane() error {
	panes, err := r.host.Tmux.Panes()
	prefix := tagPrefix(r.spec.Agent.Name)
	panes = slices.DeleteFunc(panes, func(pane *tmux.Pane) bool { return !strings.HasPrefix(pane.Tag, prefix) })
	// A crash in the middle of a restart leaves two panes. Each pane replaces the one
	// before, so the one that the journal names goes last.
	for _, isCurrent := range []bool{false, true} {
		for _, pane := range panes {
			if (pane.Tag == r.agent.Tag) == isCurrent {
				r.usePane(pane)
			}
		}
	}
	return err
}

// keepOrRestart keeps the agent in the pane that was found, or restarts it if that will not do.
func (r *Runner) keepOrRestart() {
	switch {
	case r.agent.IsDroppingSession:
		r.restart("a new task", true)
	case r.pane == nil || r.pane.Tag != r.agent.Tag:
		// The agent did not exit by itself, so its restart policy does not apply.
		r.process.pid = 0
		r.restartAfterFault("the end of its tmux server")
	case !r.isCheckingTurn && r.agent.SettingsHash != r.settingsHash() && !r.hasProjectMoved():
		r.restart("a change to its settings", false)
	case r.process.launchedAt.IsZero():
		r.process.launchedAt = time.Now()
		r.agent.AdoptLaunch()
	}
}

// hasProjectMoved reports whether the project has moved since the launch, which still has the old paths.
func (r *Runner) hasProjectMoved() bool { return r.agent.Root != "" && r.agent.Root != r.host.Project }

// followMove restarts the agent in the project's new place once it is between turns, and reports
// whether it did. A line program is left running, since a restart would lose its state for good.
func (r *Runner) followMove() (restarted bool) {
	if r.isLineProgram() {
		r.notify("it was started in " + string(r.agent.Root) + ", before the project moved; " +
			"if it still uses that path, `crux restart` starts it here")
		r.agent.Root = r.host.Project
		r.agent.SettingsHash = r.settingsHash()
		return false
	}
	status := r.agent.Status()
	// An agent that cannot find its sandbox's script might run commands without it.
	canWait := !r.agent.IsConfined
	if canWait && (r.agent.IsMidTurn() || status.Draft || status.PID == 0) { // the PID is 0 until the first capture
		r.agent.StepBy(r.agent.Now() + time.Second)
		return false
	}
	r.restart("the move of its project", false)
	return true
}

// notify emits a notice that has no particular cause.
func (r *Runner) notify(text string) {
	r.agent.Emit(runner.Notice{Cause: types.CauseOther, Text: text})
}
