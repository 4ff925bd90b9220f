package pane

import (
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

// hasProjectMoved reports that the project has moved since the launch, which has its old paths.
func (r *Runner) hasProjectMoved() bool { return r.Root != "" && r.Root != r.host.Project }

// followMove restarts the agent in the new place once it is between turns, and reports
// whether it has. A line program stays, as a restart would end its conversation for good.
func (r *Runner) followMove() (restarted bool) {
	if _, lines := r.machine.(*LineMachine); lines {
		r.emit(runner.Notice{Cause: types.CauseOther, Text: "it was started in " + string(r.Root) + ", before the project moved; if it still uses that path, `crux restart` starts it here"})
		r.Root = r.host.Project
		r.SettingsHash = r.settingsHash()
		return false
	}
	t := r.Turn
	inTurn := t != nil && (t.Phase != phaseWaiting || t.DenialCount > 0)
	if inTurn || r.status.Draft || r.status.PID == 0 { // with no PID, it has not been looked at yet
		r.stepBy(r.now + time.Second)
		return false
	}
	r.restart("the move of its project", false)
	return true
}
