package pane

import (
	"errors"
	"time"

	"crux/internal/proc"
	"crux/internal/spool"
	"crux/internal/tmux"
)

// tend takes one look and acts on it. It reports whether to look again at once.
func (r *Runner) tend() (again bool) {
	r.in.now, r.alarm = r.clock.now(), 0
	again, err := r.advance()
	if flushErr := r.flush(false); err == nil {
		err = flushErr
	}
	if r.meterAt > 0 {
		r.lookAt(r.meterAt)
	}
	switch {
	case err == nil && r.fault != "" && !again:
		r.setFault("")
	case err == nil:
		return again
	case errors.Is(err, tmux.ErrChanged), errors.Is(err, errScrolled):
		r.lookAt(r.in.now + r.traits.Settle)
	case errors.Is(err, tmux.ErrGone):
		r.pane = nil
		r.exited(0, "its pane was closed", "", false)
		return true
	case errors.Is(err, tmux.ErrDisconnected) && r.pane != nil:
		r.pane = nil
		return true
	default:
		r.setFault(err.Error())
		r.lookAt(r.in.now + time.Second)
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
		if r.life.down || !r.passed(r.life.restartAt, 0) || !r.mayStart() {
			return false, nil
		}
		return true, r.launch()
	}
	if r.pane == nil {
		return true, r.adopt()
	}
	view, err := r.look()
	if err != nil {
		return false, err
	}
	if view.Dead {
		return true, r.bury(view)
	}
	r.life.pid, r.status.Pane, r.status.PID = view.PID, r.pane.ID, view.PID
	if r.Hosted {
		return r.relay()
	}
	return r.act(view)
}

// act does what the rules make of a view.
func (r *Runner) act(view tmux.View) (again bool, err error) {
	next := r.step(r.sightOf(view))
	if next.verb != wait && next.verb != collect {
		// After a crash of the machine, only a synced record shows that an Enter may have gone in.
		err = r.flush(next.verb == press && r.Turn != nil && r.Turn.Enters == 1 && len(r.Parts) == 0)
	}
	if err != nil && next.verb != force { // a full disk must not keep an interrupt from the agent
		return false, err
	}
	switch next.verb {
	case wait:
		return false, nil
	case paste:
		r.gap = shortestGap
		return r.awaitEcho() || len(next.words) == 0, r.pane.Paste(view, next.stamp, next.words...)
	case press:
		r.gap = shortestGap
		return r.awaitEcho(), r.pane.Press(view, next.stamp, next.words...)
	case answer:
		if err = r.pane.Press(view, next.stamp, next.words...); err == nil {
			r.gaveAnswer()
		}
	case force:
		err = r.pane.Force(next.words...)
	case trace:
		r.traced(r.recorded(view, r.draftAt))
		r.publish()
	case collect:
		err = r.collect(view)
		r.publish() // whoever hears of the reply must not find the agent still busy
		if err == nil && r.Turn == nil && !r.traits.FullScreen && len(r.wake) == 0 {
			return r.act(view) // the view still holds, which spares each turn a look
		}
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

func (r *Runner) sightOf(view tmux.View) sight {
	in := sight{
		now: r.clock.now(), wall: time.Now(), seen: r.spec.Plugin.Read(view.Screen),
		at: markOf(view), lines: view.Screen.Lines, height: len(view.Screen.Lines), history: view.History,
		inMode: view.InMode, inputOff: view.InputOff, stamp: view.Stamp, signals: r.signals(),
		toolsPending: r.toolsPending(), quiet: min(view.Quiet, r.traits.Settle),
	}
	// Shells switch bracketed paste off while a command runs.
	if view.Bracketed != nil && (in.seen.Idle || *view.Bracketed) {
		r.Bracketed = *view.Bracketed
	}
	if t := r.Turn; t != nil && t.Phase != running {
		in.terminal, _ = proc.ReadTerminal(view.TTY) // without it, the screen alone decides
	}
	return in
}

// signals returns what the agent's hooks have reported since the last call.
func (r *Runner) signals() (signals []signal) {
	var entries []spool.Entry
	entries, r.Spool = spool.Read(r.file("spool"), r.Spool)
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
	err := r.journal.save(&r.record, sync)
	if len(r.outbox) > 0 {
		r.send(r.outbox...)
	}
	r.outbox = nil
	return err
}
