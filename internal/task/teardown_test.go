package task

import "crux/internal/task/worktree"

func init() {
	// teardowns prints those that are due, and ends them.
	transcriptSteps["teardowns"] = func(s *session, _ args) {
		for _, d := range s.Teardowns() {
			s.printf("teardown: %s in %s", d.task, d.Agent)
			s.HandleTornDown(d, "")
		}
	}
	// was_down says that the team was down.
	transcriptSteps["was_down"] = func(s *session, _ args) { s.RequireSetup(func(string) bool { return true }) }
	// setups prints how many times a worktree has been set up.
	transcriptSteps["setups"] = func(s *session, _ args) { s.printf("%d", s.worktreeSeq) }
	// flakes ID passes the gates at the second run.
	transcriptSteps["flakes"] = func(s *session, a args) {
		check := *passedCheck.check
		check.Retries = []worktree.Retry{{Failure: worktree.Failure{Gate: "test", Output: "a race"}, IsFlaky: true}}
		s.endJob(a.word(0), stepRunningGates, Result{check: &check})
	}
	// risks ID
	transcriptSteps["risks"] = func(s *session, a args) { s.printf("risks: %s", s.byID[a.word(0)].ListRisks()) }
}
