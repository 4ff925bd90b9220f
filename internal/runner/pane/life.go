package pane

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/runner"
	"crux/internal/tmux"
	"crux/pkg/types"
)

const (
	firstRestartDelay = 250 * time.Millisecond
	// maxCrashes is how many short runs in a row make a crash loop.
	maxCrashes = 5
	// healthyRunTime is how long a run must last to end a series of crashes. An
	// answered turn ends one too.
	healthyRunTime = time.Minute
)

// processState is what a runner knows of its agent's process.
type processState struct {
	// pid is the pane's process at the last look that found it alive.
	pid        int
	launchedAt time.Time
	crashes    int
	lastLines  string
	restartAt  time.Duration
	// staysDown keeps the agent from being launched until someone asks.
	staysDown bool
	// isRestart says that the next launch is a restart.
	isRestart bool
}

// restartDelay interprets a restart policy. It returns the wait before the next
// launch, or else why there will be none.
func restartDelay(policy types.RestartPolicy, success bool, crashes int) (wait time.Duration, staysDown string) {
	switch {
	case policy == types.RestartNever || policy == types.RestartOnFailure && success:
		return 0, "restart is " + string(policy)
	case crashes >= maxCrashes:
		return 0, fmt.Sprintf("gave up after %d short runs", crashes)
	}
	return firstRestartDelay << (crashes - 1), ""
}

// tagPrefix starts the tag of each of an agent's launches.
func tagPrefix(agent string) string { return commonTagPrefix + project.Key(agent) + "-" }

const commonTagPrefix = "crux-"

// findPane looks for the agent's pane, of whichever launch.
func (r *Runner) findPane() error {
	panes, err := r.host.Tmux.Panes()
	panes = slices.DeleteFunc(panes, func(pane *tmux.Pane) bool { return !strings.HasPrefix(pane.Tag, tagPrefix(r.config.Name)) })
	// A crash in the middle of a restart leaves two. The journal's is used last, and so stays.
	for _, current := range []bool{false, true} {
		for _, pane := range panes {
			if (pane.Tag == r.Tag) == current {
				r.usePane(pane)
			}
		}
	}
	return err
}

// adopt takes over the launch that the journal names.
func (r *Runner) adopt() error {
	if err := r.findPane(); err != nil {
		return err
	}
	r.keepOrRestart()
	return nil
}

// keepOrRestart keeps the pane that was found, or replaces its agent.
func (r *Runner) keepOrRestart() {
	switch {
	case r.IsDroppingSession:
		r.restart("a new task", true)
	case r.pane == nil || r.pane.Tag != r.Tag:
		// No fault of the agent's, so it returns whatever its restart policy.
		r.process.pid = 0
		r.restart("the end of its tmux server", false)
	case !r.isCheckingTurn && r.SettingsHash != r.settingsHash() && !r.hasProjectMoved():
		r.restart("a change to its settings", false)
	case r.process.launchedAt.IsZero():
		r.process.launchedAt = time.Now()
		r.startSince = r.now
		r.phaseSince = r.now
		r.usageRequestedAt = r.now
	}
}

// handleDeadPane deals with a pane whose program has ended.
func (r *Runner) handleDeadPane(view tmux.View) error {
	r.checkStamp(view.Stamp)
	how, success := r.pane.Exit()
	// tmux's own line about the death pushes the top one off the screen, perhaps since the look.
	text, _, err := r.pane.Scrollback(-1, len(view.Screen.Lines)-1)
	if errors.Is(err, tmux.ErrDisconnected) {
		return err
	}
	r.applyRestartPolicy(r.process.pid, "exited with "+how, lastLines(text), success)
	return nil
}

func lastLines(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "Pane is dead") {
			lines = append(lines, lastBytes(line))
		}
	}
	return strings.Join(lines[max(len(lines)-3, 0):], " | ")
}

// applyRestartPolicy applies the restart policy to a run that has ended by itself.
func (r *Runner) applyRestartPolicy(pid int, how, lastLines string, success bool) {
	if r.hasFinishedTurn || r.HasStarted && time.Since(r.process.launchedAt) > healthyRunTime {
		r.process.crashes = 0
	}
	r.process.crashes++
	ended := r.machine
	_ = r.terminate(pid, "the agent stopped ("+how+")") // the next launch tries again
	if m, ok := ended.(*ConnectorMachine); ok {
		lastLines = cmp.Or(m.failure, lastLines)
	}
	// tmux 3.3 can drop what a program prints as it exits; in a series, the last run's will do.
	if lastLines != "" || r.process.crashes == 1 {
		r.process.lastLines = lastLines
	}
	if r.process.lastLines != "" {
		how += ": " + r.process.lastLines
	}
	status := runner.Status{State: types.StateExited, Detail: how, Obstacle: "the agent has exited"}
	if r.pane != nil {
		status.Pane = r.pane.ID
	}
	wait, staysDown := restartDelay(r.config.Restart, success, r.process.crashes)
	if staysDown != "" {
		status.Detail += " (" + staysDown + ")"
		status.NeedsPerson = true
		r.emit(runner.Notice{Cause: types.CauseCrashLoop, Text: status.Detail + "; `crux restart` starts it again"})
	} else {
		status.Until = time.Now().Add(wait)
	}
	r.process.staysDown = staysDown != ""
	r.process.isRestart = true
	r.process.restartAt = r.clock.now() + wait
	r.setStatus(status)
}

// terminate leaves none of the agent's processes, and settles its turn.
func (r *Runner) terminate(pid int, reason string) error {
	// A launch that has been ended leaves its spool, which would bring a dropped conversation back.
	launched := r.Tag != "" || pid != 0
	if launched {
		r.readSpool(false)
	}
	err := proc.End(proc.Family{Root: pid, Mark: r.host.Project.MarkPrefix() + tagPrefix(r.config.Name)})
	if r.pane != nil {
		r.pane.Retire()
	}
	if launched {
		r.readSpool(true)
	}
	r.machine.handleExit(reason)
	r.resetMachine()
	r.process.pid = 0
	return err
}

// AgentsRun reports whether a process of any of a project's agents is alive.
func AgentsRun(p project.Project) bool {
	return len(proc.Family{Mark: p.MarkPrefix() + commonTagPrefix}.Members()) > 0
}

// livePID returns the pane's process if it is running now.
func (r *Runner) livePID() int {
	if r.pane == nil {
		return 0
	}
	view, err := r.pane.Look()
	if err != nil || view.Dead {
		return 0
	}
	if r.pane.Tag == r.Tag {
		r.checkStamp(view.Stamp)
	}
	return view.PID
}

func (r *Runner) restart(by string, fresh bool) {
	if err := r.terminate(r.livePID(), "the agent was restarted by "+by); err != nil {
		r.emit(runner.Notice{Cause: types.CauseOther, Text: err.Error()})
	}
	if fresh {
		r.Session = ""
	}
	r.process = processState{isRestart: true}
	r.setStatus(runner.Status{State: types.StateStarting, Obstacle: startObstacle, Pane: r.status.Pane})
}

func (r *Runner) revive() {
	if r.status.State == types.StateExited {
		r.restart("crux up", false)
	}
}

func (r *Runner) stop(reason string) {
	if r.pane == nil && r.Tag != "" {
		_ = r.findPane() // the mark finds its processes without it
	}
	err := r.terminate(r.livePID(), "the agent was stopped by "+reason)
	if r.pane != nil {
		_ = r.pane.Close() // it goes with the server at the latest
	}
	r.Restarts = 0
	r.isStopped = true
	err = errors.Join(err, r.flush(false))
	_ = r.prune() // or else at the next start
	r.send(runner.Stopped{Err: err})
}

// Sweep ends the agents that an earlier supervisor left and that are no longer in the team.
func Sweep(host Host, team []string) error {
	panes, err := host.Tmux.Panes()
	wanted := map[string]bool{}
	for _, name := range team {
		wanted[tagPrefix(name)] = true
	}
	for _, pane := range panes {
		prefix := pane.Tag[:strings.LastIndexByte(pane.Tag, '-')+1]
		if wanted[prefix] {
			continue
		}
		family := proc.Family{Mark: host.Project.MarkPrefix() + prefix}
		if view, err := pane.Look(); err == nil && !view.Dead {
			family.Root = view.PID
		}
		err = errors.Join(err, proc.End(family), pane.Close())
	}
	return err
}

// Clean ends all of a project's agents, and removes what they need only while they run.
func Clean(p project.Project) error {
	return errors.Join(proc.End(proc.Family{Mark: p.MarkPrefix()}), tmux.Kill(p.TmuxSocket()), os.RemoveAll(p.Runtime()), os.RemoveAll(p.RunningDir()))
}
