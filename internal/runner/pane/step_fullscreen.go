package pane

import (
	"time"

	"crux/internal/runner/rules"
	"crux/internal/tmux"
	"crux/plugins"
)

// stepFullScreen takes one step for a full-screen agent.
func (r *Runner) stepFullScreen(m *rules.FullScreenMachine, view tmux.View) (again bool, err error) {
	obs := r.observe(view)
	action := m.Step(obs, r.readSignals()...)
	if m.NeedsSessionName() && obs.Now >= r.nextSessionSearchAt {
		r.nextSessionSearchAt = obs.Now + time.Second
		r.updateSession(m, view)
	}
	switch action.Kind {
	case rules.CheckDraft:
		m.HandleDraftCheck(r.readTranscript(m, view, action.Since))
	case rules.CheckRefusal:
		m.HandleRefusalCheck(r.readTranscript(m, view, action.Since))
	case rules.Collect:
		shown, _ := r.spec.Plugin.ParseOutput(view.Screen.Text()) // on an error, an empty reply is the best there is
		m.HandleReply(r.readTranscript(m, view, action.Since), shown)
	case rules.MeasureCPU:
		m.HandleCPUTime(r.commandsCPUTime(view))
	case rules.EndUnconfined:
		r.endUnconfined(view.PID)
		return true, nil
	default:
		return r.perform(action, view, obs.Terminal.IsEchoOff)
	}
	m.UpdateStatus()
	return true, nil
}

// readTranscript returns how the first turn after a given time ended, or nil if the transcript does not say.
func (r *Runner) readTranscript(m *rules.FullScreenMachine, view tmux.View, since time.Time) *plugins.Outcome {
	r.updateSession(m, view)
	outcome, ok := r.spec.Plugin.TurnSince(r.agent.Session, since, r.getenv)
	if !ok {
		return nil
	}
	return &outcome
}

// updateSession asks the plugin which conversation the agent is in now, unless hooks report that.
func (r *Runner) updateSession(m *rules.FullScreenMachine, view tmux.View) {
	senderLine, isNeeded := m.SessionHint()
	if !isNeeded {
		return
	}
	session, ok := r.spec.Plugin.CurrentSession(plugins.Probe{
		Getenv: r.getenv, Workdir: r.spec.Agent.Workdir,
		PID: view.PID, Screen: view.Screen, Session: r.agent.Session, SenderLine: senderLine,
	})
	if ok {
		r.agent.Session = session
	}
}
