package pane

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"crux/internal/proc"
	"crux/internal/runner"
	"crux/internal/runner/rules"
	"crux/internal/tmux"
	"crux/pkg/types"
)

const (
	firstRestartDelay = 250 * time.Millisecond
	// maxCrashes is how many short runs in a row make a crash loop.
	maxCrashes = 5
	// healthyRunTime is how long a run must last to end a series of crashes. A
	// finished turn ends one too.
	healthyRunTime = time.Minute
	// maxLastLine limits each of the last lines that an exited agent's status shows, in bytes.
	maxLastLine = 200
)

// processState is what a runner knows about its agent's process. It is not in the journal.
type processState struct {
	// pid is the pane's process at the last capture that found it alive.
	pid        int
	launchedAt time.Time
	// baselinePID is the process that ensureBaseline has seen to.
	baselinePID int
	// crashes counts the short runs in a row, and lastLines is what the last of them printed.
	crashes   int
	lastLines string
	restartAt time.Duration
	// staysDown says not to launch the agent until someone asks.
	staysDown bool
	// isRestart says that the next launch counts as a restart.
	isRestart bool
}

// restartDelay applies a restart policy. It returns the delay before the next launch,
// or else the reason why there will be none.
func restartDelay(policy types.RestartPolicy, success bool, crashes int) (delay time.Duration, whyNot string) {
	switch {
	case policy == types.RestartNever || policy == types.RestartOnFailure && success:
		return 0, "restart is " + string(policy)
	case crashes >= maxCrashes:
		return 0, fmt.Sprintf("gave up after %d short runs", crashes)
	}
	return firstRestartDelay << (crashes - 1), ""
}

// handleDeadPane handles a pane whose program has exited.
func (r *Runner) handleDeadPane(view tmux.View) error {
	r.agent.CheckStamp(view.Stamp)
	how, success := r.pane.ExitStatus()
	// tmux's "Pane is dead" line pushes the top row off the screen, perhaps after the capture.
	text, _, err := r.pane.Scrollback(-1, len(view.Screen.Lines)-1)
	if errors.Is(err, tmux.ErrDisconnected) {
		return err
	}
	r.handleExit(r.process.pid, "exited with "+how, lastLines(text), success)
	return nil
}

// lastLines returns the last three lines that a dead pane's program printed, on one line.
func lastLines(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "Pane is dead") {
			lines = append(lines, strings.ToValidUTF8(line[max(len(line)-maxLastLine, 0):], ""))
		}
	}
	return strings.Join(lines[max(len(lines)-3, 0):], " | ")
}

// handleExit cleans up after a launch that has ended by itself, and applies the restart policy.
func (r *Runner) handleExit(pid int, how, lastLines string, success bool) {
	hasRunLong := r.agent.HasStarted && time.Since(r.process.launchedAt) > healthyRunTime
	// A task that crashes its agent must not use up the restarts that the next task needs.
	if hasRunLong || r.agent.HasFinishedTurn() || r.agent.IsInTaskTurn() {
		r.process.crashes = 0
	}
	r.process.crashes++
	machine := r.agent.Machine()
	_ = r.terminate(pid, rules.Exit{Result: runner.Died, Reason: "the agent stopped (" + how + ")"}) // the next launch tries again
	if m, ok := machine.(*rules.ConnectorMachine); ok {
		lastLines = cmp.Or(m.Failure(), lastLines)
	}
	// tmux 3.3 can drop what a program prints as it exits. In a series of crashes, an earlier run's lines will do.
	if lastLines != "" || r.process.crashes == 1 {
		r.process.lastLines = lastLines
	}
	if r.process.lastLines != "" {
		how += ": " + r.process.lastLines
	}
	status := runner.Status{State: types.StateExited, Detail: how, Exit: how, Obstacle: "the agent has exited"}
	if r.pane != nil {
		status.Pane = r.pane.ID
	}
	delay, whyNot := restartDelay(r.spec.Agent.Restart, success, r.process.crashes)
	if whyNot != "" {
		status.Detail += " (" + whyNot + ")"
		status.NeedsPerson = true
		r.agent.Emit(runner.Notice{Cause: types.CauseCrashLoop, Text: status.Detail + "; `crux restart` starts it again"})
	} else {
		status.Until = time.Now().Add(delay)
	}
	r.process.staysDown = whyNot != ""
	r.process.isRestart = true
	r.process.restartAt = r.clock.now() + delay
	r.agent.SetStatus(status)
}

// terminate ends all of the agent's processes, and then its turn.
func (r *Runner) terminate(pid int, exit rules.Exit) error {
	// The spool of a launch that has already ended is not read again: it would bring back a dropped conversation.
	isLaunched := r.agent.Tag != "" || pid != 0
	if isLaunched {
		r.readSpool(false)
	}
	err := proc.Terminate(proc.Family{Root: pid, Mark: r.processMark()})
	if r.pane != nil {
		r.pane.StopFocusReports()
	}
	if isLaunched {
		r.readSpool(true)
	}
	r.agent.EndLaunch(exit)
	r.pace.isSpinning = false
	r.process.pid = 0
	return err
}

// livePID returns the pane's process if it is running now, and else 0. Its capture also
// settles whether the last paste or Enter happened, before the caller ends the turn.
func (r *Runner) livePID() int {
	if r.pane == nil {
		return 0
	}
	view, err := r.pane.Capture()
	if err != nil || view.Dead {
		return 0
	}
	if r.pane.Tag == r.agent.Tag {
		r.agent.CheckStamp(view.Stamp)
	}
	return view.PID
}

// restart ends the agent on request, so that the next step launches it. by completes "the agent was
// restarted by", and fresh drops the conversation.
func (r *Runner) restart(by string, fresh bool) {
	r.relaunch(runner.Killed, by)
	if fresh {
		r.agent.DropSession()
	}
}

// restartAfterFault is restart for an agent that cannot go on. For its turn, that counts as a crash.
func (r *Runner) restartAfterFault(by string) { r.relaunch(runner.Died, by) }

func (r *Runner) relaunch(result runner.Result, by string) {
	if err := r.terminate(r.livePID(), rules.Exit{Result: result, Reason: "the agent was restarted by " + by}); err != nil {
		r.notify(err.Error())
	}
	r.process = processState{isRestart: true}
	r.agent.SetStarting()
}

// stop ends the agent and the runner.
func (r *Runner) stop(reason string) {
	if r.pane == nil && r.agent.Tag != "" {
		_ = r.findPane() // without the pane, the processes are still found by their mark
	}
	err := r.terminate(r.livePID(), rules.Exit{Result: runner.Killed, Reason: "the agent was stopped by " + reason})
	if r.pane != nil {
		_ = r.pane.Close() // at the latest, it closes with the server
	}
	r.agent.Restarts = 0
	r.isStopped = true
	err = errors.Join(err, r.flush(false))
	_ = r.prune() // the next runner tries again
	r.send(runner.Stopped{Err: err})
}
