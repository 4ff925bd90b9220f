package task

import (
	"fmt"
	"slices"

	"crux/internal/api"
	"crux/internal/store"
	"crux/pkg/types"
)

// A `crux run` is stored with its tasks: each has a copy of the options. A task that an agent adds during
// one of them gets that one's copy, and follows it when a later run replaces it. deadline.go enforces --until.

// Pass is one time through a plan.
type Pass struct {
	Number int
	// IsNew is true if --again starts this pass. Otherwise Unfinished names a task that keeps it from that, or is "".
	IsNew      bool
	Unfinished string
}

// PassFor returns the pass that running a plan belongs to. With --again, that is a new one, unless the last is
// unfinished or nobody has seen its outcome: repeating a command that was cut off must not do its work twice.
func PassFor(planned []types.PlannedTask, known []types.Task, isAgain bool) Pass {
	var pass Pass
	isUnseen := false
	byID := types.TasksByID(known)
	for _, p := range planned {
		t := byID[p.ID]
		if t == nil {
			continue
		}
		if !t.Status.HasEnded() && !t.Stranded && pass.Unfinished == "" {
			pass.Unfinished = t.ID
		}
		if t.Run != nil {
			pass.Number = max(pass.Number, t.Run.Pass)
			isUnseen = isUnseen || t.Run.IsUnseen
		}
	}
	if isAgain && pass.Unfinished == "" && !isUnseen {
		pass.IsNew = true
		pass.Number++
	}
	return pass
}

// joinedRun is the run that the tasks of one request to add them become part of. The zero value is none.
type joinedRun struct {
	*types.Run
	// isInherited is true if an agent adds the tasks during a task of the run. isNewPass is Pass.IsNew.
	isInherited, isNewPass bool
}

// runFor returns the run that a plan's tasks join.
func (b *Board) runFor(from string, plan types.Plan) (joinedRun, error) {
	if from != types.User {
		if plan.Run != nil {
			return joinedRun{}, fmt.Errorf("%w: the options of a run", api.ErrUserOnly)
		}
		return joinedRun{Run: b.runOfTurn(from, plan.Thread), isInherited: true}, nil
	}
	if plan.Run == nil {
		return joinedRun{}, nil
	}
	var known []types.Task
	for _, p := range plan.Tasks {
		if t := b.byID[p.ID]; t != nil {
			known = append(known, t.Task)
		}
	}
	pass := PassFor(plan.Tasks, known, plan.IsAgain)
	return joinedRun{Run: &types.Run{RunOptions: *plan.Run, Pass: pass.Number, IsUnseen: plan.IsAgain}, isNewPass: pass.IsNew}, nil
}

// runOfTurn returns the run that an agent's turn belongs to, or nil. thread is "" if a person typed the turn.
func (b *Board) runOfTurn(agent, thread string) *types.Run {
	at := slices.IndexFunc(b.tasks, func(t *store.Task) bool { return t.Thread == thread })
	if thread != "" && at >= 0 {
		return b.tasks[at].Run
	}
	if t := b.TaskInWorktree(agent); thread == "" && t != nil {
		return t.Run
	}
	return nil
}

// startsAnew reports whether adding an existing task does it from the beginning. In a new pass, an agent may
// well split its task into the same parts as in the last.
func (r joinedRun) startsAnew(t *store.Task) bool {
	if !r.isInherited {
		return r.isNewPass && t.Status != ""
	}
	isOldPart := r.Run != nil && t.Run != nil && t.Run.Root == r.Root && t.Run.Pass < r.Pass
	return isOldPart && t.Status.HasEnded()
}

// startAnew forgets a task's work and its agent. Its events, its messages and its old branch stay.
func (b *Board) startAnew(t *store.Task, from string) {
	detail := "it is done anew; it was " + string(t.Status)
	if t.Status == types.TaskMerged && t.Commit != "" {
		detail += fmt.Sprintf(" as %.10s", t.Commit)
	}
	if b.lastInWorktree[t.Agent] == t {
		b.HandleLostConversation(t.Agent) // or, after a crash, an earlier task would take the conversation for its own
		delete(b.lastInWorktree, t.Agent)
	}
	b.forgetParts(t)
	rememberMerge(t)
	resetProgress(t)
	t.Progress.WorktreeSeq = 0
	t.Progress.AgentRetries = 0
	t.Agent = ""
	t.From = from
	if !t.Progress.Options.HasOwnBase {
		t.Base = b.Work.Base
	}
	b.move(t, stepQueued, types.TaskWaiting, detail)
}

// joinRun makes a task part of a run. isRequeued says that the request puts the task in the queue: only
// the user's `crux run` takes over one that is under way.
func (b *Board) joinRun(t *store.Task, from string, run joinedRun, isRequeued bool) {
	switch {
	case run.Run != nil && !run.isInherited:
		t.Run = new(*run.Run)
		t.Run.Root = t.ID
	case !isRequeued:
	case run.Run != nil:
		t.Run = run.Run
	default:
		b.liftDeadline(t, from)
	}
}

// passOnOptions gives the options of a `crux run` to the tasks that agents have added during the plan's tasks.
func (b *Board) passOnOptions(plan types.Plan) {
	if plan.Run == nil {
		return
	}
	isPlanned := map[string]bool{}
	for _, p := range plan.Tasks {
		isPlanned[p.ID] = true
	}
	for _, t := range b.tasks {
		if t.Run != nil && isPlanned[t.Run.Root] && !isPlanned[t.ID] {
			b.changeRun(t, func(run *types.Run) { run.RunOptions = *plan.Run })
		}
	}
}

// MarkRunSeen records that a command has shown the outcome of these tasks.
func (b *Board) MarkRunSeen(ids []string) {
	for _, id := range ids {
		t := b.byID[id]
		if t != nil && t.Run != nil && t.Run.IsUnseen {
			b.changeRun(t, func(run *types.Run) { run.IsUnseen = false })
		}
	}
}

func (b *Board) changeRun(t *store.Task, change func(*types.Run)) {
	t.Run = new(*t.Run)
	change(t.Run)
	b.team.Save(t)
}
