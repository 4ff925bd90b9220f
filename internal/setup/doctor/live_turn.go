package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/config"
	"crux/internal/runner"
	"crux/internal/setup"
	"crux/internal/waits"
	"crux/pkg/types"
)

const (
	// denyDelay is how long a request shows before it is denied. A rehearsal approves nothing.
	denyDelay = 200 * time.Millisecond
	// stuckDelay is how long a wait must last to count: a half-drawn screen can look like a draft or a dialog.
	stuckDelay = 3 * time.Second
	// thinkingTime is what a turn may take beyond its gates' timeouts.
	thinkingTime = 3 * time.Minute
	// maxRestarts is how often an agent may exit as it starts, if its policy restarts it, before it counts as broken.
	maxRestarts = 2
	// failedVerdict is the last line of an agent for which a gate has failed.
	failedVerdict = "failed"
)

// turn is an agent's part in a rehearsal: what it is asked to run, and what it is seen to do. It does no I/O.
type turn struct {
	// agent has the settings as the user wrote them.
	agent types.AgentConfig
	gates []config.Gate
	// isRegex is true for an agent that reads a line at a time, and isInterpreter for one that would run a prompt.
	isRegex, isInterpreter bool

	status runner.Status
	// asked holds the gates of the current message. attempt counts the deliveries.
	asked        []config.Gate
	attempt      int
	isDelivering bool

	// denied has the requests, commands the subjects of the tool calls, and failedCommands those of the failed ones.
	denied                   []runner.Request
	commands, failedCommands []string
	// exits says how each launch has ended that did so by itself.
	exits []string
	// report is the last final one.
	report runner.Report
	// isOverdue is true if the agent has run out of time.
	isOverdue bool
}

// take runs the turn with a runner that has just started, until there is no more to see.
func (t *turn) take(ctx context.Context, r *setup.TempRunner) {
	t.asked = t.gates
	timeout := t.agent.StartTimeout + thinkingTime
	for _, gate := range t.gates {
		timeout += gate.Timeout
	}
	overdue := time.After(timeout)
	var stuck <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-stuck:
			return
		case <-overdue:
			t.isOverdue = true
			return
		case event := <-r.Events:
			if isOver := t.handle(event); isOver {
				return
			}
		}
		if t.wait() == nil {
			stuck = nil
		} else if stuck == nil {
			stuck = time.After(stuckDelay)
		}
		if job, ok := t.nextJob(); ok {
			r.Deliver(job)
		}
	}
}

// handle records an event, and reports whether the rehearsal of this agent is over.
func (t *turn) handle(event runner.Event) (isOver bool) {
	switch event := event.(type) {
	case runner.Status:
		if event.State == types.StateExited && (t.status.State != event.State || !t.status.Until.Equal(event.Until)) {
			t.exits = append(t.exits, cmp.Or(event.Exit, event.Detail))
		}
		t.status = event
		t.isInterpreter = t.isInterpreter || event.IsInterpreter
		t.isOverdue = event.IsOverdue || !event.StalledAt.IsZero()
		return t.isOverdue || event.State == types.StateExited && t.wait() != nil || t.isInterpreter && event.Obstacle == ""
	case runner.Answer:
		if !slices.ContainsFunc(t.denied, func(earlier runner.Request) bool { return earlier.Summary == event.Summary }) {
			t.denied = append(t.denied, event.Request)
		}
	case runner.ToolUse:
		t.commands = append(t.commands, event.Subject)
		if event.Step == runner.ToolFailed {
			t.failedCommands = append(t.failedCommands, event.Subject)
		}
	case runner.Report:
		return t.handleReport(event)
	}
	return false
}

func (t *turn) handleReport(report runner.Report) (isOver bool) {
	switch report.Result {
	case runner.Taken, runner.Died: // after Died, the next status has the details
		return false
	case runner.Returned:
		t.isDelivering = false
		return false
	}
	t.report = report
	// A model may give up at its first denial, and the gates after that may need approvals of their own.
	untried := t.untriedGates()
	if len(t.denied) == 0 || len(untried) == 0 || len(untried) >= len(t.asked) || !report.IsFinal() {
		return true
	}
	t.asked = untried
	t.isDelivering = false
	return false
}

// wait returns what keeps the agent from going on by itself, or nil.
func (t *turn) wait() *types.WaitsFor {
	_, w := waits.Agent{Name: t.agent.Name, State: t.status.State, Status: t.status, HasDenyAfter: true}.Describe()
	switch {
	case t.status.State == types.StateStarting: // start_timeout limits that
		return nil
	case w == nil || w.Person || w.Cause == types.WaitLimit:
		return w
	case w.Cause == types.WaitExit && (t.isDelivering || len(t.exits) > maxRestarts):
		return w
	}
	return nil
}

func (t *turn) nextJob() (job runner.Job, ok bool) {
	if t.isDelivering || t.status.State == "" || t.status.Obstacle != "" {
		return job, false
	}
	t.isDelivering = true
	t.attempt++
	return runner.Job{Attempt: 1, Message: types.Message{
		ID: fmt.Sprint("m", t.attempt), From: types.User, To: t.agent.Name, Agent: t.agent.Name,
		Type: types.TypeTask, Priority: types.PriorityNormal, Text: t.prompt(),
	}}, true
}

func (t *turn) prompt() string {
	const opening = "crux adds: this is a rehearsal, and no task. Change no file, and use no tool of crux. "
	if len(t.asked) == 0 {
		return opening + "Only answer with the word ready."
	}
	lines := []string{opening + "Run each of the commands below once in your shell, exactly as it is written, and mend nothing. " +
		"If one is denied, go on with the next. Then say how each ended, and if any exited with an error, " +
		"end with a line that holds only the word " + failedVerdict + "."}
	for _, gate := range t.asked {
		lines = append(lines, strings.TrimSpace(gate.Run))
	}
	if t.isRegex { // it would take each line for a prompt
		return lines[0] + " `" + strings.Join(strings.Fields(strings.Join(lines[1:], "`, `")), " ") + "`"
	}
	return strings.Join(lines, "\n\n")
}

// untriedGates returns the gates that no tool call and no request has named.
func (t *turn) untriedGates() []config.Gate {
	return slices.DeleteFunc(slices.Clone(t.gates), func(gate config.Gate) bool { return t.wasDenied(gate) || namesGate(t.commands, gate) })
}

func (t *turn) wasDenied(gate config.Gate) bool {
	return slices.ContainsFunc(t.denied, func(request runner.Request) bool { return namesGate([]string{request.Summary}, gate) })
}

// hasFailedGate reports whether the agent ran a gate that failed, by its hooks or by its verdict.
func (t *turn) hasFailedGate() bool {
	reply := strings.TrimSpace(t.report.Reply)
	verdict := strings.Trim(reply[strings.LastIndexByte(reply, '\n')+1:], " *_`.")
	hasFailed := func(gate config.Gate) bool { return namesGate(t.failedCommands, gate) && !t.wasDenied(gate) }
	return slices.ContainsFunc(t.gates, hasFailed) || strings.EqualFold(verdict, failedVerdict) && len(t.denied) == 0
}

// namesGate reports whether one of the texts has the start of a gate's command, or is a part of that command.
func namesGate(texts []string, gate config.Gate) bool {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(gate.Run), "\n")
	start := firstLine[:min(len(firstLine), 60)] // an agent's hooks report a long command in part
	return slices.ContainsFunc(texts, func(text string) bool {
		return text != "" && (strings.Contains(text, start) || strings.Contains(gate.Run, text))
	})
}
