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
	r.tidy()
	if r.meterAt > 0 {
		r.lookAt(r.meterAt)
	}
	switch {
	case err == nil && r.fault != "" && !again:
		r.setFault("")
	case err == nil:
		return again
	case errors.Is(err, tmux.ErrChanged), errors.Is(err, errScrolled):
		r.lookAt(r.now + r.traits.Settle)
	case errors.Is(err, tmux.ErrGone):
		r.pane = nil
		r.exited(0, "its pane was closed", "", false)
		return true
	case errors.Is(err, tmux.ErrDisconnected) && r.pane != nil:
		r.pane = nil
		return true
	default:
		r.setFault(err.Error())
		r.lookAt(r.now + time.Second)
	}
	return false
}

func (r *Runner) setFault(fault string) {
	r.fault = fault
	r.setStatus(r.status)
	_ = r.flush(false) // the next look meets any fault again
}

func (r *Runner) advance() (again bool, err error) {
	if r.Tag == "" {
		switch {
		case r.life.down:
		case r.now < r.life.restartAt:
			r.lookAt(r.life.restartAt)
		case r.mayStart():
			return true, r.launch()
		}
		return false, nil
	}
	if r.pane == nil {
		return true, r.adopt()
	}
	if r.moved() && r.followMove() {
		return true, nil
	}
	view, err := r.look()
	if err != nil {
		return false, err
	}
	if view.Dead {
		return true, r.handleExit(view)
	}
	r.life.pid = view.PID
	r.status.Pane = r.pane.ID
	r.status.PID = view.PID
	switch m := r.machine.(type) {
	case *fullScreenMachine:
		return r.stepFullScreen(m, view)
	case *lineMachine:
		return r.stepLines(m, view)
	default:
		return r.stepConnector(m.(*connectorMachine))
	}
}

func (r *Runner) stepFullScreen(m *fullScreenMachine, view tmux.View) (again bool, err error) {
	next := m.step(r.observe(view), r.signals()...)
	switch next.verb {
	case trace:
		m.traced(r.recorded(view, m.draftAt))
	case verify:
		m.verified(r.recorded(view, m.Turn.Began))
	case collect:
		r.collectScreen(m, view)
	case measure:
		m.measured(proc.Family{Root: view.PID}.ProcessorTime())
	default:
		return r.perform(&m.screenMachine, next, view)
	}
	m.publish() // whoever hears of the reply must not find the agent still busy
	return true, nil
}

// perform journals the record, and then does an action to the pane.
func (r *Runner) perform(m *screenMachine, next action, view tmux.View) (again bool, err error) {
	r.spinning = m.spinning()
	if next.verb == wait {
		return false, nil
	}
	// After a crash of the machine, only a synced record shows that an Enter may have gone in.
	firstEnter := next.verb == press && r.Turn != nil && r.Turn.Enters == 1 && r.Turn.Line == 0
	err = r.flush(firstEnter)
	if err != nil && next.verb != force { // a full disk must not keep an interrupt from the agent
		return false, err
	}
	// The echo of what is typed brings the next look, if there is an echo.
	silent := m.obs.terminal.Silent
	switch next.verb {
	case paste:
		r.gap = shortestGap
		return silent || len(next.words) == 0, r.pane.Paste(view, next.stamp, next.words...)
	case press:
		r.gap = shortestGap
		return silent, r.pane.Press(view, next.stamp, next.words...)
	case answer:
		err = r.pane.Press(view, next.stamp, next.words...)
		if err == nil {
			m.gaveAnswer()
		}
	case force:
		err = r.pane.Force(next.words...)
	case clearHistory:
		err = r.pane.ClearHistory()
	}
	return true, err
}

// look also answers a wake-up that is waiting.
func (r *Runner) look() (tmux.View, error) {
	select {
	case <-r.wake:
		r.wakeViewers()
	default:
	}
	return r.pane.Look()
}

func (r *Runner) observe(view tmux.View) observation {
	obs := observation{
		now: r.clock.now(), wall: time.Now(), quiet: min(view.Quiet, r.traits.Settle),
		seen: r.spec.Plugin.Read(view.Screen), at: markOf(view),
		lines: view.Screen.Lines, height: len(view.Screen.Lines), history: view.History,
		inMode: view.InMode, inputOff: view.InputOff, typing: view.Typing, lastKey: view.LastKey, bracketed: view.Bracketed, stamp: view.Stamp,
		toolsPending: r.toolsPending(),
	}
	if t := r.Turn; t != nil && t.Phase != running {
		obs.terminal, _ = proc.ReadTerminal(view.TTY) // without it, the screen alone decides
	}
	return obs
}

// signals returns what the agent's hooks have reported since the last call.
func (r *Runner) signals() (signals []signal) {
	var entries []spool.Entry
	entries, r.Spool = r.hookSpool().Read(r.Spool)
	r.spooled = r.spooled || len(entries) > 0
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
	r.meter()
	r.letOthersStart()
	err := r.journal.save(&record{r.commonRecord, r.kinds}, sync)
	if len(r.outbox) > 0 {
		r.send(r.outbox...)
	}
	r.outbox = nil
	return err
}
