package rules

import (
	"slices"

	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// This file handles the supervisor's requests about jobs, for every kind of agent.

// Accept starts a job, or returns it if the agent cannot take it. For a job that it
// has seen before, it repeats the last report.
func (a *Agent) Accept(job runner.Job) {
	id, t := job.Message.ID, a.Turn
	switch {
	case a.hasFinalReport(job):
		a.Emit(*a.FinalReport)
	case a.isServing(job):
		a.job = &job
		if t.Phase == phaseInterrupted {
			a.emitReport(runner.Report{Result: runner.Interrupted})
		} else if t.Phase == phaseRunning || t.isPartlyDelivered() {
			a.emitReport(runner.Report{Result: runner.Taken})
		}
	case !a.canTakeJob():
		// The report is saved, since a returned attempt must never be typed, even if it is offered again.
		a.FinalReport = &runner.Report{ID: id, Attempt: job.Attempt, Result: runner.Returned}
		a.Emit(*a.FinalReport)
	default:
		a.job = &job
		a.FinalReport = nil
		a.Turn = &turn{ID: id, Attempt: job.Attempt, Phase: phaseWaiting}
		a.Turn.ShouldContinue = a.wasParked() && a.Session != "" && a.Session == a.Parked.Session
	}
}

func (a *Agent) canTakeJob() bool { return a.Turn == nil && a.sentStatus.Obstacle == "" }

// NeedsConversationFor reports whether the agent would take a job now, but has to start a new conversation
// for it first. Since that waits until the agent is free, it cuts off no person's turn or draft.
func (a *Agent) NeedsConversationFor(job runner.Job) bool {
	return job.StartsConversation && a.StartedFor != job.Message.ID && a.canTakeJob() && !a.hasFinalReport(job)
}

func (a *Agent) hasFinalReport(job runner.Job) bool {
	return a.FinalReport != nil && a.FinalReport.ID == job.Message.ID && a.FinalReport.Attempt == job.Attempt
}

func (a *Agent) isServing(job runner.Job) bool {
	return a.Turn != nil && a.Turn.ID == job.Message.ID && a.Turn.Attempt == job.Attempt
}

// wasParked reports whether the job's message hit a limit at this agent before.
func (a *Agent) wasParked() bool {
	return a.Parked.ID == a.job.Message.ID && a.job.PreviousAgent == a.settings.Config.Name
}

// DropReply forgets the reply in a job's final report, once the store has it.
func (a *Agent) DropReply(id string, attempt int) {
	report := a.FinalReport
	if report != nil && report.ID == id && report.Attempt == attempt {
		a.FinalReport = new(*report) // the journal tells reports apart by their address
		a.FinalReport.Reply = ""
	}
}

// Cancel gives up a message, and stops its turn if one is running.
func (a *Agent) Cancel(id string) {
	t := a.Turn
	switch {
	case t == nil || t.ID != id:
	case t.Phase == phaseInterrupted:
		a.Turn = nil
	case t.IsByPerson && id != "":
		t.ID = "" // the person's turn continues without the message
	default:
		t.IsCancelled = true
		t.ShouldStop = true
	}
}

// Interrupt has the turn stopped as soon as it is running. Its message stays open.
func (a *Agent) Interrupt() {
	if a.Turn != nil && a.Turn.Phase != phaseInterrupted {
		a.Turn.ShouldStop = true
		a.Turn.StopCount = 0
	}
}

// Resume reconciles the journal with the store. open is the job that the store has handed
// out, if any, and recalled are the jobs that it has taken back.
func (a *Agent) Resume(open *runner.Job, recalled ...runner.Job) {
	for _, job := range recalled {
		a.Recall(job)
	}
	servesMessage := a.Turn != nil && a.Turn.ID != ""
	if servesMessage && (open == nil || !a.isServing(*open)) {
		a.Cancel(a.Turn.ID)
	}
	if open == nil {
		if !slices.ContainsFunc(recalled, a.hasFinalReport) {
			a.FinalReport = nil // the store has the report, or is a new store that will reuse its id
		}
		return
	}
	isKnown := a.hasFinalReport(*open) || a.Turn != nil && a.Turn.ID == open.Message.ID
	if !isKnown && open.Message.Status == types.StatusDelivered {
		a.Emit(lostTurnReport(*open))
		return
	}
	a.Accept(*open)
}

// Recall reports how a job has ended, and cancels it first if it has not. It never starts the job.
func (a *Agent) Recall(job runner.Job) {
	report := runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Returned}
	t := a.Turn
	switch {
	case a.hasFinalReport(job):
		report = *a.FinalReport
	case a.isServing(job):
		if t.Phase != phaseWaiting || t.isPartlyDelivered() {
			report.Result = runner.Killed
			report.Error = "the agent was stopped during this message, when its node came back online; it may be partly done"
		}
		a.Cancel(t.ID)
		a.FinalReport = &report
	case job.Message.Status == types.StatusDelivered:
		report = lostTurnReport(job)
	}
	a.Emit(report)
}

// AttachJob gives an adopted turn its job back, if that is one of these, and reports
// whether it is. Unlike Accept, it emits nothing.
func (a *Agent) AttachJob(jobs []runner.Job) bool {
	i := slices.IndexFunc(jobs, a.isServing)
	if i >= 0 {
		a.job = &jobs[i]
	}
	return i >= 0
}

func lostTurnReport(job runner.Job) runner.Report {
	const problem = "crux lost its record of this turn; it may be partly done"
	return runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Died, Error: problem}
}

// reportTool reports a step of a tool call, with the message that the turn serves.
func (a *Agent) reportTool(call plugins.ToolCall, step runner.ToolStep) {
	use := runner.ToolUse{Call: call.ID, Tool: call.Name, Subject: call.Subject, Step: step}
	if a.isInPhase(phaseRunning) {
		use.Message = a.Turn.ID
	}
	a.Emit(use)
}
