package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// This file says what each job's result leads to.

// Apply takes a job's result, unless its task has moved on. mask takes secrets out
// of what a command has printed.
func (b *Board) Apply(r Result, mask func(string) string) {
	t := b.byID[r.job.task.ID]
	step := r.job.task.Progress.Step
	for _, notice := range r.notices {
		b.notify(t, notice)
	}
	switch {
	case r.interim && t.Progress.Steps == r.job.task.Progress.Steps:
		b.interim(t, r.waits)
	case r.interim:
	case step == landing && r.err == nil && t.Status != types.TaskMerged: // even if it was cancelled meanwhile
		t.Commit = r.job.task.Progress.Landing
		b.move(t, "", types.TaskMerged, "")
	case t.Progress.Steps != r.job.task.Progress.Steps || errors.Is(r.err, context.Canceled):
	case r.err != nil:
		b.jobFailed(t, r.err, mask(r.err.Error()))
	case step == collecting:
		b.collected(t, r.sealed)
	case step == preparing && t.Branch == "":
		t.Branch = r.branch
		t.Progress.Fresh = true
		b.move(t, preparing, types.TaskWorking, settingUp)
	case step == preparing:
		t.Progress.Anew = t.Progress.Anew || r.deleted
		b.prepared(t, r.begun)
	case step == checking:
		b.checked(t, r, mask)
	case step == checkingOut:
		b.askReview(t, r.dir, r.diff)
	case step == trying:
		b.tried(t, r, mask)
	case step == signing:
		t.Progress.Landing = r.candidate.Commit
		b.move(t, landing, types.TaskPassed, queueText)
	}
}

func (b *Board) interim(t *store.Task, w *types.WaitsFor) {
	if w != nil && t.Progress.Step == collecting {
		b.waitForPerson(t, notCollected(t, w.Cause, w.Text))
	} else {
		b.wait(t, w)
	}
}

// jobFailed takes a job's error, whose text has no secrets.
func (b *Board) jobFailed(t *store.Task, err error, text string) {
	_, inTheWay := errors.AsType[*worktree.InTheWay](err)
	_, notSigned := errors.AsType[worktree.NotSigned](err)
	_, refused := errors.AsType[worktree.Refused](err)
	gone, isGone := errors.AsType[*worktree.BaseGone](err)
	switch {
	case errors.Is(err, worktree.ErrMoved):
		b.enqueue(t)
	case isGone && gone.RenamedTo != "":
		b.RenameBase(gone.Base, gone.RenamedTo)
	case isGone:
		b.tryLater(t, types.WaitsFor{Cause: types.WaitBase, Text: "it waits, as " + text}, checkoutRetry)
	case inTheWay:
		b.tryLater(t, types.WaitsFor{Cause: types.WaitCheckout, Text: "the merge waits: " + text}, checkoutRetry)
	case notSigned:
		merge := command("merge", t)
		b.tryLater(t, types.WaitsFor{
			Cause: types.WaitSigning, Text: "the merge waits, as its commit cannot be signed: " + text + "\nUnlock your key.",
			Command: merge, Advice: "`" + merge + "` tries again at once",
		}, slowRetry)
	case t.Progress.Step == collecting:
		b.tryLater(t, notCollected(t, types.WaitQuestion, "it waits: "+text), slowRetry)
	case refused && t.Progress.Step == checking:
		b.sendBack(t, briefing, "git refuses the files in your folder:\n"+text)
	default:
		b.fail(t, text)
	}
}

// RenameBase follows a base branch to its new name.
func (b *Board) RenameBase(from, to string) {
	if b.Work.Base == from {
		b.Work.Base = to
	}
	for _, t := range b.tasks {
		if t.Base == from {
			t.Base = to
			b.explain(t, t.Detail)
		}
	}
	b.team.Log(types.Event{Kind: types.EventNotice, Cause: types.CauseOther, Detail: "the base branch " + from + " was renamed to " + to + ", and the tasks follow it"})
}

func notCollected(t *store.Task, cause types.WaitCause, why string) types.WaitsFor {
	retry := command("retry", t)
	text := why + "; some of its work may be in the worktree that " + t.Agent + " had"
	return types.WaitsFor{Cause: cause, Text: text, Command: retry, Advice: "`" + retry + "` goes on without that"}
}

func (b *Board) collected(t *store.Task, sealed worktree.Sealed) {
	if paths := blockers(sealed.LeftOut); paths != nil {
		b.tryLater(t, notCollected(t, types.WaitQuestion, "it waits, as work inside "+strings.Join(paths, ", ")+" cannot be moved"), slowRetry)
		return
	}
	t.Progress.Start = cmp.Or(sealed.Start, t.Progress.Start)
	for _, left := range sealed.LeftOut {
		if left.Tell {
			t.Progress.Behind = append(t.Progress.Behind, types.LeftOut{Path: left.Path, Reason: left.Reason + ", in the worktree that " + t.Agent + " had"})
		}
	}
	t.Progress.Collected = true
	b.move(t, queued, types.TaskWaiting, "")
}

func (b *Board) prepared(t *store.Task, begun worktree.Begun) {
	p := &t.Progress
	p.Start = begun.Start
	for _, aside := range begun.Aside {
		b.setAside(t, aside)
	}
	if len(begun.Conflicts) > 0 {
		p.Contested = begun.Conflicts
		p.Next = strings.TrimSpace(p.Next + "\n" + conflictNews(begun))
	} else if p.Update && p.Next != "" && !b.isInterpreter(t.Agent) {
		p.Next += "\ncrux has merged " + t.Base + " into your branch."
	}
	if p.Update {
		p.Shown = "" // its files now have the base's changes too
	}
	p.Fresh = false
	p.Update = false
	switch {
	case len(begun.Conflicts) > 0 && b.isInterpreter(t.Agent):
		p.Next = ""
		b.askPerson(t, "its branch conflicts with "+t.Base+". "+strings.TrimSuffix(conflictNews(begun), "."), goOn(t), "")
	case p.Vouched && p.Next == "":
		p.Word = wordDone
		b.move(t, checking, types.TaskChecking, "")
	default:
		b.move(t, briefing, types.TaskWorking, "")
	}
}

// setAside tells a person, and the task that they belong to, of files that left t's worktree.
func (b *Board) setAside(t *store.Task, aside worktree.Aside) {
	b.notify(t, fmt.Sprintf("the files in %s's worktree are now in %s: %s", t.Agent, aside.Dir, aside.Cause))
	for _, owner := range b.tasks {
		if owner.Branch == aside.Branch && aside.Branch != "" {
			left := types.LeftOut{Path: aside.Dir + "/", Reason: "files that git could not take"}
			owner.Progress.Behind = append(owner.Progress.Behind, left)
			owner.LeftOut = append(slices.Clone(owner.LeftOut), left)
			b.explain(owner, owner.Detail)
		}
	}
}

func (b *Board) checked(t *store.Task, r Result, mask func(string) string) {
	p := &t.Progress
	p.Start = r.sealed.Start
	blocking := blockers(r.sealed.LeftOut)
	news := r.job.news(r.sealed)
	for _, aside := range r.sealed.Aside {
		b.setAside(t, aside)
	}
	t.LeftOut = append([]types.LeftOut{}, p.Behind...)
	for _, left := range r.sealed.LeftOut {
		t.LeftOut = append(t.LeftOut, left.LeftOut)
	}
	if len(r.sealed.OnBase) > 0 {
		b.notify(t, "task "+t.ID+": "+onBase(t, r.sealed.OnBase))
	}
	switch {
	case p.Word == wordNeedsInput:
		b.askPerson(t, t.Agent+" asks: "+t.Summary, "`"+command("retry", t)+" ANSWER` goes on", "")
	case p.Word != wordDone:
		b.askPerson(t, t.Agent+" has stopped without reporting it done", goOn(t), quoting("It said", t.Summary))
	case blocking != nil:
		b.sendBack(t, briefing, cannotTake(blocking))
	case news != "":
		p.Told++
		p.Next = news
		b.move(t, briefing, types.TaskWorking, "its agent is told what its commit has and lacks")
	case r.check.Empty && len(r.sealed.OnBase) > 0:
		b.askPerson(t, onBase(t, r.sealed.OnBase), "", "")
	case !b.record(t, r, briefing, mask):
	case b.Work.Review != "" && !p.Vouched:
		b.queueReview(t)
	default:
		b.pass(t)
	}
}

// record stores a change that has passed its check, and reports whether it has. A fault
// goes back to the agent by way of step.
func (b *Board) record(t *store.Task, r Result, step string, mask func(string) string) bool {
	p, c := &t.Progress, r.check
	p.Shown = ""
	switch {
	case c.passed:
		p.Start = c.Start
		p.Head = c.Head
		p.Source = c.source
		p.Checks = checks(r.job.work)
	case c.unseen:
		p.Vouched = false
		b.askPerson(t, "it has changed since its diff was shown", "see `"+command("diff", t)+"` again; "+goOn(t), "")
	case len(c.conflicts) > 0:
		b.sendBack(t, step, "a conflict is left. "+resolve(c.conflicts)+properMarkers)
	case len(c.links) > 0:
		b.sendBack(t, step, "the link "+strings.Join(c.links, ", ")+" has an absolute path that no other clone has. Make it relative")
	case len(c.unwanted) > 0:
		b.sendBack(t, step, "its commit has "+strings.Join(c.unwanted, ", ")+", which crux will leave out. Check that the task does without")
	case c.Empty:
		p.Head = ""
		advice := "`" + command("retry", t) + " TEXT` tells it more, or cancel the task"
		b.askPerson(t, t.Agent+" has changed nothing"+butFor(t.LeftOut), advice, quoting("It said", t.Summary))
	case c.Failure.Gate == worktree.CommitMsg:
		p.CommitMessage = ""
		p.Refused = c.source
		b.sendBack(t, step, failed(t, *c.Failure, mask)+anotherMessage)
	default:
		b.sendBack(t, step, failed(t, *c.Failure, mask))
	}
	return c.passed
}

func (b *Board) tried(t *store.Task, r Result, mask func(string) string) {
	switch {
	case r.check != nil && !b.record(t, r, queued, mask):
	case len(r.candidate.Conflicts) > 0:
		b.sendBack(t, queued, "it conflicts with "+t.Base+" in "+strings.Join(r.candidate.Conflicts, ", ")+".")
	case r.failure != nil:
		b.sendBack(t, queued, "merged with "+t.Base+" as it is now, "+failed(t, *r.failure, mask))
	default:
		t.Progress.Landing = r.candidate.Commit
		b.move(t, signing, types.TaskPassed, queueText)
	}
}

// sendBack gives a fault to the task's agent, while it has retries left. One that
// the merge found is queued, since the base has to be merged into the worktree first.
func (b *Board) sendBack(t *store.Task, step, fault string) {
	p := &t.Progress
	p.Update = step == queued
	p.Vouched = false // a person's word was for the work as it stood
	p.Head = ""
	if t.Retries >= b.Work.Retries || b.isInterpreter(t.Agent) {
		b.fail(t, fault)
		return
	}
	t.Retries++
	p.Next = "crux adds: this cannot be merged yet, as " + fault
	b.move(t, step, types.TaskWorking, headline(fault))
}

// blockers returns the paths of what keeps a task from being merged.
func blockers(all []worktree.LeftOut) (paths []string) {
	for _, left := range all {
		if left.Blocks {
			paths = append(paths, left.Path)
		}
	}
	return paths
}

// maxTellings bounds the turns that a task spends on news of its commit.
const maxTellings = 2

// untold returns what a task's agent is yet to hear of its commit, or "".
func untold(t store.Task, sealed worktree.Sealed) string {
	if t.Progress.Vouched || t.Progress.Told >= maxTellings {
		return ""
	}
	news := slices.Clone(t.Progress.Behind)
	for _, left := range sealed.LeftOut {
		if left.Tell {
			news = append(news, left.LeftOut)
		}
	}
	news = slices.DeleteFunc(news, func(left types.LeftOut) bool { return t.Progress.Told > 0 && slices.Contains(t.LeftOut, left) })
	return commitNews(news, sealed.Rejoined)
}
