package pane

import (
	"time"

	"crux/internal/runner"
	"crux/internal/tmux"
	"crux/plugins"
)

// lateWrite is how long after a turn an agent may still be writing its record of it.
const lateWrite = 1500 * time.Millisecond

// locate follows an agent without hooks to its current conversation.
func (r *Runner) locate(view tmux.View) {
	if r.kinds.Hooked {
		return
	}
	probe := plugins.Probe{Dir: r.file(), Getenv: r.getenv, Workdir: r.agent.Workdir, PID: view.PID, Screen: view.Screen, Session: r.Session}
	if !r.free() && !r.Turn.Own {
		probe.SenderLine = r.senderLine()
	}
	if session, ok := r.spec.Plugin.CurrentSession(probe); ok {
		r.Session = session
	}
}

// meter reports the agent's usage when that is due: ahead of the end of a turn,
// so that a budget holds the next one, and once more a little later.
func (r *Runner) meter() {
	if r.meterAt == 0 || r.meterAt > r.now {
		return
	}
	again := r.meterAt != r.lateMeterAt
	r.meterAt = 0
	if r.Session == "" || !again && r.Turn != nil {
		return
	}
	usage, _ := r.spec.Plugin.Usage(r.Session, r.getenv) // a new conversation has none
	r.send(runner.Used{Session: r.Session, Thread: r.thread, Usage: usage})
	if again {
		r.lateMeterAt = r.now + lateWrite
		r.meterAt = r.lateMeterAt
	}
}
