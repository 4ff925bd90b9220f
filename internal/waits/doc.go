// Package waits says why an agent is waiting, and what a person can do about it. It does no I/O.
// The supervisor sends the result to every view as `waits_for`.
//
//   - holds.go words each hold: a reason for which the router gives an agent no new message.
//   - agent.go combines the hold with what the agent's runner reports, and picks the wait that is shown.
//   - tasks.go passes an agent's wait on to the tasks that it blocks.
//
// To add a cause:
//
//  1. Name it in pkg/types/wait.go, and give it a row in docs/commands.md.
//  2. If the runner's status shows it, return it from runnerWait in agent.go. If it should stop the
//     agent's queue, add a function to holds.go, and call it from board.hold in internal/router/dispatch.go.
//     If it is a task that waits, see internal/task/wait.go.
//  3. Add a case to TestWhatAnAgentWaitsFor.
//
// Every view shows the new text and command without a change.
package waits
