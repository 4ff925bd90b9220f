package task

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"crux/internal/config"
	"crux/internal/task/forge"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// The steps of transcripts about pull requests. The remote branch of the task ID is crux/ID, and its pull request pr/ID.
func init() {
	// forge [MODE] [rounds=N] sets `merge`, by default to pr.
	transcriptSteps["forge"] = func(s *session, a args) {
		s.Work.Merge = config.MergeMode(cmp.Or(a.word(0), "pr"))
		s.Work.Forge.Poll = 30 * time.Second
		s.Work.Forge.Rounds, _ = strconv.Atoi(cmp.Or(a.options["rounds"], "5"))
	}
	// proposes ID... ends the turn of each task's agent, and takes it to its pull request.
	transcriptSteps["proposes"] = func(s *session, a args) {
		var notices []string
		for _, id := range a.words {
			s.do("answers " + s.byID[id].Agent)
			s.do("passes " + id)
			notices = append(notices, s.do("pushes "+id)...)
		}
		s.out = notices
	}
	// pushes ID [until=STEP] ends the steps of a push.
	transcriptSteps["pushes"] = func(s *session, a args) {
		id := a.word(0)
		for _, step := range []string{stepUpdating, stepPushing, stepOpening} {
			t := s.byID[id]
			if step == a.options["until"] {
				return
			}
			if t.Progress.Step != step {
				continue
			}
			head := "head " + strconv.Itoa(t.Progress.StepCount)
			remote := worktree.RemoteBranch{Name: "crux/" + id, Head: head, Source: head}
			s.endJob(id, step, Result{remote: &remote, pull: s.pullRequestOf(id, forge.Open, targetOf(t))})
		}
	}
	// forge_fails ID [fix=TEXT] [retry=DURATION] fails the task's job, or else the look at it.
	transcriptSteps["forge_fails"] = func(s *session, a args) {
		err := &forge.Error{Cause: "the forge says no", Fix: a.options["fix"]}
		if a.options["retry"] != "" {
			err.RetryAt = s.clock.Add(s.duration(a.options["retry"]))
		}
		if step := s.byID[a.word(0)].Progress.Step; step != stepNone {
			s.endJob(a.word(0), step, Result{err: err})
		} else {
			s.endLook(a.word(0), Result{err: err})
		}
	}
	// lacks ID says that the branch under a task lacks work that it needs, when it next starts.
	transcriptSteps["lacks"] = func(s *session, a args) {
		s.Advance()
		s.endJob(a.word(0), stepPreparing, Result{branch: "crux/" + a.word(0)})
		s.endJob(a.word(0), stepPreparing, Result{err: errParentBehind})
	}
	// sees ID [STATE] [base=BRANCH] [parent=open|gone] [check=NAME] [conflict=FILE] [comment=TEXT] ends a look.
	transcriptSteps["sees"] = func(s *session, a args) {
		t := s.byID[a.word(0)]
		p := t.Progress.Proposal
		r := Result{pull: s.pullRequestOf(t.ID, forge.State(cmp.Or(a.word(1), "open")), cmp.Or(a.options["base"], p.Base))}
		r.pull.isParentOpen = a.options["parent"] == "open"
		r.pull.isRetargeted = a.options["base"] != ""
		r.pull.isBaseGone = a.options["parent"] == "gone"
		for _, kind := range []string{"check", "conflict"} {
			if name := a.options[kind]; name != "" {
				failed := failure{key: p.Remote.Head + name, name: "has the " + kind + " " + name, isConflict: kind == "conflict"}
				r.feedback.failures = append(r.feedback.failures, failed)
			}
		}
		comment := forge.Comment{ID: "1", Author: "kim", Body: a.options["comment"]}
		if comment.Body != "" && !slices.Contains(p.ToldComments, commentKey(comment)) {
			r.feedback.comments = []forge.Comment{comment}
		}
		s.endLook(t.ID, r)
	}
	// stack ID... prints what each task builds on, and who it waits for.
	transcriptSteps["stack"] = func(s *session, a args) {
		s.Advance()
		for _, id := range a.words {
			t := s.byID[id]
			who := "crux"
			if t.NeedsPerson {
				who = "a person"
			}
			s.printf("%s %s on %s, for %s: %s", id, t.Status, targetOf(t), who, t.Detail)
		}
	}
	// next_wake prints how long the board may sleep.
	transcriptSteps["next_wake"] = func(s *session, _ args) { s.printf("wakes in %s", s.NextWake().Sub(s.clock)) }
	// push ID is `crux task merge`.
	transcriptSteps["push"] = func(s *session, a args) { s.printRefusal(s.Merge(s.byID[a.word(0)])) }
	// ends_run ID gives a task a deadline that has passed.
	transcriptSteps["ends_run"] = func(s *session, a args) {
		s.byID[a.word(0)].Run = &types.Run{RunOptions: types.RunOptions{File: "plan.yaml", Until: s.clock}}
		s.Save(s.byID[a.word(0)])
	}
}

func (s *session) pullRequestOf(id string, state forge.State, base string) pullRequest {
	p := s.byID[id].Progress.Proposal
	pull := forge.PullRequest{Number: p.After + 1, URL: "pr/" + id, Branch: "crux/" + id, State: state, MergeCommit: "merge of " + id}
	pull.Base = base
	return pullRequest{PullRequest: pull}
}

// endLook ends a look at a task's pull request, whether or not it is due.
func (s *session) endLook(id string, result Result) {
	if !isWatched(s.byID[id]) {
		s.Fatalf("%s has no pull request to look at", id)
	}
	result.job = s.jobFor(s.byID[id])
	result.job.isLook = true
	s.Apply(result, func(text string) string { return text })
}
