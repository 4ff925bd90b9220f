package pane

import (
	"cmp"
	"errors"
	"time"

	"crux/internal/proc"
	"crux/internal/runner/rules"
	"crux/internal/tmux"
)

// step captures the pane once and acts on it. It reports whether to take another step at once.
func (r *Runner) step() (again bool) {
	r.agent.BeginStep(r.clock.now(), time.Now())
	again, err := r.advance()
	flushErr := r.flush(false)
	err = cmp.Or(err, flushErr)
	r.pruneIfDue()
	if r.usage.rereadAt > 0 {
		r.agent.StepBy(r.usage.rereadAt)
	}
	switch {
	case err == nil && r.agent.HasProblem() && !again:
		r.setProblem("")
	case err == nil:
		return again
	case errors.Is(err, tmux.ErrChanged), errors.Is(err, rules.ErrScrolled):
		r.agent.StepBy(r.agent.Now() + r.spec.Plugin.Traits.Settle)
	case errors.Is(err, tmux.ErrGone):
		r.pane = nil
		r.handleExit(0, "its pane was closed", "", false)
		return true
	case errors.Is(err, tmux.ErrDisconnected) && r.pane != nil:
		r.pane = nil
		return true
	default:
		r.setProblem(err.Error())
		r.agent.StepBy(r.agent.Now() + time.Second)
	}
	return false
}

func (r *Runner) setProblem(problem string) {
	r.agent.SetProblem(problem)
	_ = r.flush(false) // the next step reports any error
}

// advance launches or adopts the agent if need be, and otherwise gives a capture to its machine.
func (r *Runner) advance() (again bool, err error) {
	if r.agent.Tag == "" {
		return r.launchIfDue()
	}
	if r.pane == nil {
		return true, r.adopt()
	}
	if r.hasProjectMoved() {
		restarted := r.followMove()
		if restarted {
			return true, nil
		}
	}
	view, err := r.capture()
	if err != nil {
		return false, err
	}
	if view.Dead {
		return true, r.handleDeadPane(view)
	}
	r.process.pid = view.PID
	r.agent.SetProcess(r.pane.ID, view.PID)
	r.checkProgress(view)
	defer r.markStarted()
	switch m := r.agent.Machine().(type) {
	case *rules.FullScreenMachine:
		return r.stepFullScreen(m, view)
	case *rules.LineMachine:
		return r.stepLines(m, view)
	default:
		return r.stepConnector(m.(*rules.ConnectorMachine))
	}
}

// capture reads the pane. That covers any output signalled so far, so it clears the signal.
func (r *Runner) capture() (tmux.View, error) {
	select {
	case <-r.output:
		r.notifyViewers()
	default:
	}
	return r.pane.Capture()
}

// observe turns a capture into what the rules take.
func (r *Runner) observe(view tmux.View) rules.Observation {
	obs := rules.Observation{
		Now:            r.clock.now(),
		Wall:           time.Now(),
		Quiet:          min(view.QuietFor, r.spec.Plugin.Traits.Settle),
		Seen:           r.spec.Plugin.Read(view.Screen),
		Stamp:          view.Stamp,
		InCopyMode:     view.InMode,
		IsInputOff:     view.InputOff,
		IsPersonTyping: view.IsTyping,
		LastKey:        view.LastKey,
		BracketedPaste: view.Bracketed,
		AwaitsTools:    r.awaitsTools(),
		AwaitsProof:    r.missingProof() != nil,
	}
	obs.SetScreen(view.Screen, view.History)
	if r.agent.NeedsTerminal() {
		terminal, _ := proc.ReadTerminal(view.TTY) // without it, the screen alone decides
		obs.Terminal = rules.Terminal(terminal)
	}
	return obs
}

// perform saves the record in the journal, and then performs an action on the pane.
// isSilent says that the terminal does not echo what is typed.
func (r *Runner) perform(action rules.Action, view tmux.View, isSilent bool) (again bool, err error) {
	r.pace.isSpinning = action.IsSpinning
	if action.Kind == rules.Wait {
		return false, nil
	}
	err = r.flush(action.NeedsSync)
	if err != nil && action.Kind != rules.ForceKeys { // a full disk must not prevent an interrupt
		return false, err
	}
	// After a paste or a key, its echo brings the next step. With no echo, that comes at once.
	switch action.Kind {
	case rules.Paste:
		r.pace.interval = minInterval
		return isSilent || len(action.Args) == 0, r.pane.Paste(view, action.Stamp, action.Args...)
	case rules.Press:
		r.pace.interval = minInterval
		return isSilent, r.pane.Press(view, action.Stamp, action.Args...)
	case rules.AnswerDialog:
		err = r.pane.Press(view, action.Stamp, action.Args...)
		if err == nil {
			r.agent.ConfirmAnswer()
		}
	case rules.ForceKeys:
		err = r.pane.ForceKeys(action.Args...)
	case rules.ClearHistory:
		err = r.pane.ClearHistory()
	}
	return true, err
}

// flush saves the record in the journal, and then sends the events to the supervisor.
// They go out even if the journal fails, since the store may still be able to keep them.
func (r *Runner) flush(sync bool) error {
	r.reportUsage()
	r.releaseStartSlot()
	r.ensureBaseline()
	err := r.journal.save(r.agent.Record(), sync)
	events := r.agent.TakeEvents()
	if len(events) > 0 {
		r.send(events...)
	}
	return err
}
