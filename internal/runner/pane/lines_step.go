package pane

import (
	"slices"
	"time"

	"crux/generic"
	"crux/internal/proc"
	"crux/internal/tmux"
	"crux/pkg/types"
)

// lineObservation is the part of a look that only a line program needs.
type lineObservation struct {
	// activity, group and timer are the terminal's foreground's; zero if the system was not asked.
	Activity proc.Activity
	Group    int
	HasTimer bool
	// HasCustomSettle says that the plugin has set how long a prompt takes to count.
	HasCustomSettle bool
	// Interrupts counts the presses of Ctrl-C in the pane.
	Interrupts int
	// WrappedRows holds the text of each row that runs on in the next.
	WrappedRows map[int]string
}

func (r *Runner) stepLines(m *LineMachine, view tmux.View) (again bool, err error) {
	obs, err := r.observeLines(view)
	if err != nil {
		return false, err
	}
	return r.actOnLines(m, view, obs)
}

func (r *Runner) actOnLines(m *LineMachine, view tmux.View, obs Observation) (again bool, err error) {
	next := m.step(obs)
	if next.Kind == RestartProgram {
		r.emit(droppedByRestart)
		r.restart("a statement that a message left open", false)
		return true, nil
	}
	if m.Edit.Stamp != "" && obs.Activity == proc.Reading {
		view = view.AllDrawn() // to wait for a pause in their typing would risk their Enter
	}
	if next.Kind != Collect {
		return r.perform(&m.screenMachine, next, view)
	}
	err = r.endLine(m, view)
	m.UpdateStatus() // whoever hears of the reply must not find the agent still busy
	if err == nil && r.Turn == nil && len(r.output) == 0 {
		return r.actOnLines(m, view, obs) // the view still holds, which spares each turn a look
	}
	return true, err
}

// endLine collects the output of a turn, or of one line of it.
func (r *Runner) endLine(m *LineMachine, view tmux.View) error {
	// The system was asked after the look, and the program may have printed more between.
	now, err := r.pane.Look()
	if err != nil {
		return err
	}
	if cursorPosition(now) != m.obs.cursor {
		return ErrScrolled
	}
	if m.obs.Terminal.Reprints && !m.isStatementOpen() && !m.obs.Seen.Draft {
		// With no line editor, keys typed during the turn are not shown again after the prompt.
		began := r.Turn.BeganAt
		if !r.Turn.IsByPerson {
			began = began.Truncate(time.Second)
		}
		m.MayHaveTypeahead = !now.LastKey.Before(began)
	}
	return r.collectOutput(m, view)
}

func (r *Runner) observeLines(view tmux.View) (Observation, error) {
	obs := r.observe(view)
	if isDialog(obs.Seen) || r.wrapsMatter(view, obs.Seen) {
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
	obs.HasCustomSettle = r.spec.Plugin.OwnSettle
	obs.Interrupts = view.Interrupts
	if isWorking(obs.Seen) || isDialog(obs.Seen) {
		return obs, nil
	}
	obs.Terminal, _ = proc.ReadTerminal(view.TTY) // without it, the screen alone decides
	foreground := proc.ReadForeground(view.PID, view.TTY, obs.Terminal)
	obs.Activity = foreground.Activity
	obs.Group = foreground.Group
	obs.HasTimer = foreground.Timer
	if isEmptyPrompt(obs.Seen) {
		r.detectInterpreter(foreground.Group)
	}
	return obs, nil
}

// detectInterpreter finds a shell or a REPL behind a wrapper, by the process that leads the foreground.
func (r *Runner) detectInterpreter(leader int) {
	if !r.spec.MayInterpret || r.isInterpreter {
		return
	}
	if args := proc.Arguments(leader); len(args) > 0 && generic.IsInterpreter(args[0], args[1:]) {
		r.isInterpreter = true
		r.setStatus(r.status)
	}
}

// wrapsMatter reports a screen that is worth a second capture: one with a row that may
// wrap in a paste, or else just above the cursor and not under an empty prompt.
func (r *Runner) wrapsMatter(view tmux.View, seen types.Observation) bool {
	rows := view.Screen.Lines[:min(view.Screen.Cursor.Y, len(view.Screen.Lines))]
	if r.Turn == nil || r.Turn.Phase != phasePasted {
		if isEmptyPrompt(seen) {
			return false
		}
		rows = rows[max(len(rows)-3, 0):]
	}
	// A row that wraps amid spaces has lost them.
	const spaces = 8
	return slices.ContainsFunc(rows, func(row types.Line) bool { return len(row.Text) >= view.Screen.Width-spaces })
}
