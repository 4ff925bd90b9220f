package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crux/internal/pluginloader"
	"crux/internal/runner"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

// maxReplyBytes limits how much of an agent's reply a finding shows.
const maxReplyBytes = 2000

// findings says what in a turn would have waited for a person, and how the turn ended.
func (t *turn) findings() (findings []Finding) {
	for _, request := range t.denied {
		findings = append(findings, t.requestFinding(request))
	}
	if len(t.exits) > 0 && t.status.State != types.StateExited {
		message := t.agent.Name + " exited as it started, and was restarted: " + t.exits[0]
		findings = append(findings, newFinding("turn", Warning, message, "if that happens each time, run "+t.agent.Plugin+" by hand to see why"))
	}
	end := t.endFinding()
	if end.Level == OK && len(t.denied) > 0 {
		return findings
	}
	return append(findings, end)
}

func (t *turn) requestFinding(request runner.Request) Finding {
	message := t.agent.Name + " asks: " + format.OneLine(request.Summary, 300)
	fix := "give the agent `sandbox: true`, or add the command to its `allow`"
	for _, gate := range t.gates {
		command := strings.TrimSpace(gate.Run)
		if namesGate([]string{request.Summary}, gate) && !strings.ContainsAny(command, "\n;&|<>$`#") {
			fix = fmt.Sprintf("give the agent `sandbox: true`, or `allow: [%q]`", command)
		}
	}
	switch {
	case !request.CanApprove:
		fix = "tell it in its `instructions` to decide by itself, and give it `deny_after`"
	case t.agent.Sandbox:
		fix = "add what the command writes to sandbox.writable"
	case t.isRegex:
		fix = "give the program the option with which it does not ask"
	}
	if t.agent.DenyAfter > 0 {
		return personFinding("approval", Warning, fmt.Sprintf("%s; that would be denied after %s", message, t.agent.DenyAfter), fix)
	}
	return personFinding("approval", Failure, message, fix)
}

func (t *turn) endFinding() Finding {
	name := t.agent.Name
	runByHand := fmt.Sprintf("run %s in %s once", t.agent.Plugin, t.agent.Workdir)
	const waitOrMove = "tasks wait for its end, unless the role has an agent on another account"
	w := cmp.Or(t.wait(), &types.WaitsFor{})
	switch {
	case w.Cause == types.WaitDialog:
		message := name + " waits at a dialog that only you can answer: " + cmp.Or(t.status.Request.Summary, t.status.Detail)
		return personFinding("dialog", Failure, message, runByHand+" and answer it, or do so in `crux attach "+types.ShellWord(name)+"`")
	case w.Cause == types.WaitExit:
		return personFinding("turn", Failure, name+" has exited: "+cmp.Or(t.status.Exit, t.status.Detail), runByHand+", to see why")
	case w.Cause == types.WaitLimit || t.report.Result == runner.Limited:
		return newFinding("turn", Warning, name+" is at a usage limit: "+cmp.Or(t.report.Error, t.status.Detail), waitOrMove)
	case w.Person:
		return personFinding("turn", Failure, name+" does not get on: "+w.Text, "`crux try "+t.agent.Plugin+"` shows its screen")
	case t.isOverdue:
		return personFinding("turn", Failure, name+" has not ended its turn in time", "`crux try "+t.agent.Plugin+" TEXT` shows its screen")
	case t.isInterpreter:
		return okFinding("turn", "%s shows its prompt; as a shell or a REPL, it is sent nothing", name)
	case t.report.Result == runner.Unreachable:
		return newFinding("turn", Failure, name+" cannot reach its model: "+t.report.Error, "check the network, and the agent's `env`")
	case t.report.Result != runner.Answered && len(t.denied) == 0:
		message := fmt.Sprintf("the turn of %s ended as %s: %s", name, t.report.Result, t.report.Error)
		return personFinding("turn", Failure, message, runByHand+", and sign in if it asks")
	}
	return t.gatesFinding()
}

// gatesFinding says what became of the gates in a turn that has ended.
func (t *turn) gatesFinding() Finding {
	name := t.agent.Name
	var finding Finding
	switch untried := t.untriedGates(); {
	case len(t.gates) == 0:
		return okFinding("turn", "%s takes a turn", name)
	case t.hasFailedGate():
		finding = newFinding("turn", Warning, "a gate that passes on the base fails when "+name+" runs it",
			"give the agent what the gate needs, with its `env`, its `permission` or sandbox.writable")
	case len(untried) == 0:
		return okFinding("turn", "%s runs the gates in a worktree, and needs no approval", name)
	case t.agent.NoHooks || !slices.Contains(pluginloader.Adapters(), t.agent.Plugin): // it reports no tool calls
		return okFinding("turn", "%s is told to run the gates in a worktree, and needs no approval", name)
	default:
		finding = newFinding("turn", Warning, fmt.Sprintf("%s takes a turn, but was not seen to run %s", name, commandTitle(untried[0])),
			"see that its `permission` and its `instructions` let it run commands")
	}
	finding.Output = types.Truncate(t.report.Reply, maxReplyBytes)
	return finding
}
