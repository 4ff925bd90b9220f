package pane

import (
	"errors"
	"time"

	"crux/internal/proc"
	"crux/internal/runner/spool"
	"crux/internal/tmux"
)

// step takes one look and acts on it. It reports whether to look again at once.
func (r *Runner) step() (again bool) {
	r.beginStep(r.clock.now(), time.Now())
	again, err := r.advance()
	if flushErr := r.flush(false); err == nil {
		err = flushErr
	}
	r.pruneIfDue()
	if r.usageRequestedAt > 0 {
		r.stepBy(r.usageRequestedAt)
	}
	switch {
	case err == nil && r.problem != "" && !again:
		r.setProblem("")
	case err == nil:
		return again
	case errors.Is(err, tmux.ErrChanged), errors.Is(err, ErrScrolled):
		r.stepBy(r.now + r.traits.Settle)
	case errors.Is(err, tmux.ErrGone):
		r.pane = nil
		r.applyRestartPolicy(0, "its pane was closed", "", false)
		return true
	case errors.Is(err, tmux.ErrDisconnected) && r.pane != nil:
		r.pane = nil
		return true
	default:
		r.setProblem(err.Error())
		r.stepBy(r.now + time.Second)
	}
	return false
}

func (r *Runner) setProblem(fault string) {
	r.problem = fault
	r.setStatus(r.status)
	_ = r.flush(false) // the next look meets any fault again
}

func (r *Runner) advance() (again bool, err error) {
	if r.Tag == "" {
		switch {
		case r.process.staysDown:
		case r.now < r.process.restartAt:
			r.stepBy(r.process.restartAt)
		case r.acquireStartSlot():
			return true, r.launch()
		}
		return false, nil
	}
	if r.pane == nil {
		return true, r.adopt()
	}
	if r.hasProjectMoved() && r.followMove() {
		return true, nil
	}
	view, err := r.capture()
	if err != nil {
		return false, err
	}
	if view.Dead {
		return true, r.handleDeadPane(view)
	}
	r.process.pid = view.PID
	r.status.Pane = r.pane.ID
	r.status.PID = view.PID
	switch m := r.machine.(type) {
	case *FullScreenMachine:
		return r.stepFullScreen(m, view)
	case *LineMachine:
		return r.stepLines(m, view)
	default:
		return r.stepConnector(m.(*ConnectorMachine))
	}
}

func (r *Runner) stepFullScreen(m *FullScreenMachine, view tmux.View) (again bool, err error) {
	next := m.step(r.observe(view), r.readSignals()...)
	switch next.Kind {
	case CheckDraft:
		m.HandleDraftCheck(r.readTranscript(view, m.draftAt))
	case CheckRefusal:
		m.HandleRefusalCheck(r.readTranscript(view, m.Turn.BeganAt))
	case Collect:
		r.collectScreen(m, view)
	case MeasureCPU:
		m.HandleCPUTime(proc.Family{Root: view.PID}.ProcessorTime())
	default:
		return r.perform(&m.screenMachine, next, view)
	}
	m.UpdateStatus() // whoever hears of the reply must not find the agent still busy
	return true, nil
}

// perform journals the record, and then does an action to the pane.
func (r *Runner) perform(m *screenMachine, next Action, view tmux.View) (again bool, err error) {
	r.spinning = m.isSpinning()
	if next.Kind == Wait {
		return false, nil
	}
	// After a crash of the machine, only a synced record shows that an Enter may have gone in.
	firstEnter := next.Kind == Press && r.Turn != nil && r.Turn.EnterCount == 1 && r.Turn.Line == 0
	err = r.flush(firstEnter)
	if err != nil && next.Kind != ForceKeys { // a full disk must not keep an interrupt from the agent
		return false, err
	}
	// The echo of what is typed brings the next look, if there is an echo.
	silent := m.obs.Terminal.Silent
	switch next.Kind {
	case Paste:
		r.gap = minInterval
		return silent || len(next.Args) == 0, r.pane.Paste(view, next.Stamp, next.Args...)
	case Press:
		r.gap = minInterval
		return silent, r.pane.Press(view, next.Stamp, next.Args...)
	case AnswerDialog:
		err = r.pane.Press(view, next.Stamp, next.Args...)
		if err == nil {
			m.confirmAnswer()
		}
	case ForceKeys:
		err = r.pane.Force(next.Args...)
	case ClearHistory:
		err = r.pane.ClearHistory()
	}
	return true, err
}

// capture also answers a wake-up that is waiting.
func (r *Runner) capture() (tmux.View, error) {
	select {
	case <-r.output:
		r.notifyViewers()
	default:
	}
	return r.pane.Look()
}

func (r *Runner) observe(view tmux.View) Observation {
	obs := Observation{
		Now: r.clock.now(), Wall: time.Now(), Quiet: min(view.Quiet, r.traits.Settle),
		Seen: r.spec.Plugin.Read(view.Screen), cursor: cursorPosition(view),
		lines: view.Screen.Lines, height: len(view.Screen.Lines), history: view.History,
		InCopyMode: view.InMode, IsInputOff: view.InputOff, IsPersonTyping: view.Typing, LastKey: view.LastKey, BracketedPaste: view.Bracketed, Stamp: view.Stamp,
		AwaitsTools: r.toolsPending(),
	}
	if t := r.Turn; t != nil && t.Phase != phaseRunning {
		obs.Terminal, _ = proc.ReadTerminal(view.TTY) // without it, the screen alone decides
	}
	return obs
}

// readSignals returns what the agent's hooks have reported since the last call.
func (r *Runner) readSignals() (signals []signal) {
	var entries []spool.Entry
	entries, r.SpoolOffset = r.hookSpool().Read(r.SpoolOffset)
	r.hasReadSpool = r.hasReadSpool || len(entries) > 0
	for _, entry := range entries {
		if heard, ok := r.spec.Plugin.ReadHook([]byte(entry.Payload)); ok {
			signals = append(signals, signal{heard, entry.Time.Local()})
		}
	}
	return signals
}

// flush journals the record, then tells the supervisor. News goes out even when
// the journal fails, since the store may still be able to keep it.
func (r *Runner) flush(sync bool) error {
	r.reportUsage()
	r.releaseStartSlot()
	err := r.journal.save(&record{r.commonRecord, r.kinds}, sync)
	if len(r.events) > 0 {
		r.send(r.events...)
	}
	r.events = nil
	return err
}
