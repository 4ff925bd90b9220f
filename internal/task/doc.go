// Package task has the rules that take a task from the queue to the base branch: which agent gets it,
// what a turn, a gate or a review leads to, and what is merged next.
//
// The Board holds the tasks and does no I/O. It reaches the agents through a Team. When a step needs
// git or a gate, the Board hands out a Job; the supervisor runs that outside its loop, and gives the
// Result back to Board.Apply. A step is stored before it is taken, and is safe to take again.
//
// Start with steps.go, which lists a task's steps in order. Then:
//
//   - add.go adds tasks, and requests.go retries, cancels and merges them. agent_report.go takes an agent's report.
//   - edit.go changes or closes a task, and parts.go has the rules for one that its agent splits.
//   - options.go sets a task's options, and priority.go, base.go, check.go, claims.go and scope.go act on them.
//   - advance.go and review.go have the steps that wait for an agent.
//   - recover.go, stall.go and handover.go keep a task going when its agent crashes, hangs or is parked.
//     moved.go does so when its agent moves to another machine.
//   - job.go has the steps that need git, and result.go what follows each. gate_job.go and gate_result.go do the same
//     for the check of a task's work.
//   - flaky.go records the gates that were run again, and teardown.go the worktrees that a task has used.
//   - oldtests.go has the rules for a task whose code fails the base's tests.
//   - merge.go has the merge queue, and redbase.go the wait for a base that fails the gates by itself.
//   - proposal.go takes a task to a pull request in place of that queue, and the files beside it follow it there.
//   - revert_request.go and revert_job.go take merged work out again. revert.go finds out whether it is still there.
//   - run.go keeps the options of `crux run` with its tasks, and deadline.go enforces --until.
//   - wait.go says why a task is not moving. prompts.go has the texts that agents get.
//
// Below this package, worktree, gatelog and forge do the work with git, the gates' logs and the forge. plan, draft,
// story, report and clean have the decisions of `crux run`, `crux plan`, `crux task log`, `crux report` and `crux clean`.
package task
