package task

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// The steps of transcripts about the merge queue and a red base.
func init() {
	// parallel N sets how many candidates are gated at once.
	transcriptSteps["parallel"] = func(s *session, a args) { s.Work.ParallelMerges, _ = strconv.Atoi(a.word(0)) }
	// setup COMMAND changes the settings.
	transcriptSteps["setup"] = func(s *session, a args) { s.Work.Setup = a.word(0) }
	// base BRANCH is the base of the tasks that are added next.
	transcriptSteps["base"] = func(s *session, a args) { s.Work.Base = a.word(0) }
	// enqueue ID... adds tasks, and takes each as far as the merge queue. It prints nothing of their way.
	transcriptSteps["enqueue"] = func(s *session, a args) {
		for _, id := range a.words {
			s.members = append(s.members, Member{AgentConfig: types.AgentConfig{Name: "of-" + id, Worktree: true}, IsIdle: true})
			s.do("add " + id + " to=of-" + id)
			s.do("answers of-" + id)
			s.do("passes " + id)
		}
		s.out = nil
		s.shownJobs = nil
	}
	// built ID [conflict=FILE] [gates=none] [error=TEXT] names a candidate's commit after the tasks that it holds.
	transcriptSteps["built"] = func(s *session, a args) {
		commit := strings.TrimPrefix(s.byID[a.word(0)].Progress.Candidate.Ahead+"+"+a.word(0), "+")
		r := Result{candidate: worktree.Candidate{Commit: commit, NeedsGates: a.options["gates"] != "none"}}
		if file := a.options["conflict"]; file != "" {
			r.candidate = worktree.Candidate{Conflicts: []string{file}}
		}
		if text := a.options["error"]; text != "" {
			r.err = errors.New(text)
		}
		if s.byID[a.word(0)].Progress.SettingsDigest != worktree.SettingsDigest(s.Work) {
			r.check = passedCheck.check
		}
		s.endJob(a.word(0), stepTryingMerge, r)
		s.advanceMergeQueue()
	}
	// gated ID [fails]
	transcriptSteps["gated"] = func(s *session, a args) {
		var r Result
		if a.word(1) == "fails" {
			r.gates = failedCheck.check.GateResult
		}
		s.endJob(a.word(0), stepGatingMerge, r)
	}
	// lands ID [moved|blocked] ends its signing, if that is due, and its landing.
	transcriptSteps["lands"] = func(s *session, a args) {
		if t := s.byID[a.word(0)]; t.Progress.Step == stepSigning {
			s.endJob(t.ID, stepSigning, Result{candidate: worktree.Candidate{Commit: "signed " + t.ID}})
		}
		s.endJob(a.word(0), stepLanding, Result{err: map[string]error{"moved": worktree.ErrMoved, "blocked": &worktree.BlockedError{}}[a.word(1)]})
	}
	// train prints each candidate's commit, and its task's step.
	transcriptSteps["train"] = func(s *session, _ args) {
		var candidates []string
		for _, t := range s.mergeQueue() {
			candidates = append(candidates, cmp.Or(t.Progress.Candidate.Commit, t.ID+"?")+" "+t.Progress.Step)
		}
		s.printf("%s", strings.Join(candidates, ", "))
	}
	// cost ID... prints each task's attempts, and its wait.
	transcriptSteps["cost"] = func(s *session, a args) {
		for _, id := range a.words {
			t := s.byID[id]
			w := cmp.Or(t.WaitsFor, &types.WaitsFor{Cause: "nothing"})
			s.printf("%s: %d retries, waits for %s%s", id, t.Retries, w.Cause, map[bool]string{true: " and a person"}[w.Person])
		}
	}
	// red ID TIP [base=moved] ends its gates with a failure that the commit beneath it has too.
	transcriptSteps["red"] = func(s *session, a args) {
		job := s.jobOf(a.word(0))
		red := job.newRedBase(worktree.BaseVerdict{FailedGate: "test", Tip: a.word(1), HasMoved: a.options["base"] == "moved"}, a.options["work"], a.options["output"])
		r := Result{gates: failedCheck.check.GateResult, redBase: red}
		if job.task.Progress.Step != stepGatingMerge {
			red.source = "source"
			r = Result{check: &checkResult{CheckResult: failedCheck.check.CheckResult, redBase: red}}
		}
		s.endJob(job.task.ID, job.task.Progress.Step, r)
	}
	// watched ID TIP [base=green] ends a look at the base, which prints whether it ran the gates.
	transcriptSteps["watched"] = func(s *session, a args) {
		s.clearDueDelays()
		job := s.jobOf(a.word(0))
		r := Result{base: worktree.BaseVerdict{Tip: a.word(1)}}
		r.wasBaseChecked = job.isBaseCheckDue && job.task.Progress.RedBase.Commit == r.base.Tip
		if r.wasBaseChecked {
			s.printf("the base is checked")
		}
		if a.options["base"] != "green" {
			r.base.FailedGate = "test"
		}
		s.endJob(a.word(0), stepRedBase, r)
	}
	// stays_red ID TIP checks=N lets that many checks come due and fail, and prints the delay before each.
	transcriptSteps["stays_red"] = func(s *session, a args) {
		count, _ := strconv.Atoi(a.options["checks"])
		var delays []string
		for range count {
			due := s.byID[a.word(0)].Progress.RedBase.NextCheck
			delays = append(delays, due.Sub(s.clock).String())
			s.clock = due
			s.clearDueDelays()
			s.endJob(a.word(0), stepRedBase, Result{base: worktree.BaseVerdict{Tip: a.word(1), FailedGate: "test"}, wasBaseChecked: true})
		}
		s.printf("after %s", strings.Join(delays, " "))
	}
	// rechecked ID [fails] [conflict=FILE]
	transcriptSteps["rechecked"] = func(s *session, a args) {
		c := *passedCheck.check
		if a.word(1) == "fails" {
			c = *failedCheck.check
		} else if file := a.options["conflict"]; file != "" {
			c = checkResult{baseConflicts: []string{file}}
		}
		c.branchStart = "older"
		s.endJob(a.word(0), stepRechecking, Result{check: &c})
	}
}

func (s *session) jobOf(id string) Job {
	at := slices.IndexFunc(s.Jobs(), func(j Job) bool { return j.task.ID == id })
	if at < 0 {
		s.Fatalf("%s has no job: %+v", id, s.byID[id])
	}
	return s.Jobs()[at]
}
