package pane

import (
	"crux/generic"
	"crux/internal/proc"
	"crux/internal/runner/rules"
	"crux/internal/tmux"
)

func (r *Runner) isLineProgram() bool {
	_, ok := r.agent.Machine().(*rules.LineMachine)
	return ok
}

// stepLines takes one step for a line program.
func (r *Runner) stepLines(m *rules.LineMachine, view tmux.View) (again bool, err error) {
	obs, err := r.observeLines(m, view)
	if err != nil {
		return false, err
	}
	return r.actOnLines(m, view, obs)
}

func (r *Runner) actOnLines(m *rules.LineMachine, view tmux.View, obs rules.Observation) (again bool, err error) {
	action := m.Step(obs)
	if action.Kind == rules.RestartProgram {
		r.notify("is being restarted, as nothing else dropped the statement that a message left open")
		r.restartAfterFault("a statement that a message left open")
		return true, nil
	}
	if action.AllKeysRead {
		view = view.WithoutTyping()
	}
	if action.Kind != rules.Collect {
		return r.perform(action, view, obs.Terminal.IsEchoOff)
	}
	err = r.collectOutput(m)
	m.UpdateStatus()
	if err == nil && !r.agent.HasTurn() && len(r.output) == 0 {
		return r.actOnLines(m, view, obs) // the pane has not changed, so this saves each turn a capture
	}
	return true, err
}

// collectOutput collects the output of a turn, or of one line of it.
func (r *Runner) collectOutput(m *rules.LineMachine) error {
	view, err := r.pane.Capture()
	if err != nil {
		return err
	}
	latest := rules.Observation{LastKey: view.LastKey}
	latest.SetScreen(view.Screen, view.History)
	return m.CollectOutput(latest, r.pane.Scrollback, r.spec.Plugin.Judge)
}

// observeLines is observe with what only a line program needs.
func (r *Runner) observeLines(m *rules.LineMachine, view tmux.View) (rules.Observation, error) {
	obs := r.observe(view)
	if m.NeedsWrappedRows(view.Screen, obs.Seen) {
		wraps, err := r.pane.Wraps(view)
		if err != nil {
			return obs, err
		}
		if wraps != nil {
			view.Screen.Wraps = wraps
			obs.WrappedRows = wraps.Rows
			obs.Seen = r.spec.Plugin.Read(view.Screen)
		}
	}
	obs.HasCustomSettle = r.spec.Plugin.HasCustomSettle
	obs.Interrupts = view.Interrupts
	if rules.IsWorking(obs.Seen) || rules.IsDialog(obs.Seen) {
		return obs, nil
	}
	terminal, _ := proc.ReadTerminal(view.TTY) // without it, the screen alone decides
	foreground := proc.ReadForeground(view.PID, view.TTY, terminal)
	obs.Terminal = rules.Terminal(terminal)
	obs.Activity = rules.Activity(foreground.Activity)
	obs.Group = foreground.Group
	obs.HasTimer = foreground.HasTimer
	if rules.IsEmptyPrompt(obs.Seen) {
		r.detectInterpreter(foreground.Group)
	}
	return obs, nil
}

// detectInterpreter finds a shell or a REPL behind a wrapper, by the leader of the foreground process group.
func (r *Runner) detectInterpreter(leader int) {
	if !r.spec.MayInterpret || r.agent.Status().IsInterpreter {
		return
	}
	args := proc.Arguments(leader)
	if len(args) > 0 && generic.IsInterpreter(args[0], args[1:]) {
		r.agent.SetInterpreter(true)
	}
}
