// Package waits says why an agent is waiting, and what a person can do about it. It does no I/O.
// The supervisor sends the result to every view as `waits_for`.
//
//   - holds.go has the reasons for which the router gives an agent no message.
//   - agent.go joins those with what the agent's runner reports, and picks the one that is shown.
//   - tasks.go passes an agent's wait on to the tasks that it keeps from moving.
//
// To add a cause, name it in pkg/types/wait.go, and give it a row in docs/commands.md. Then return it
// from runnerWait if the runner's status shows it, or add a hold here and to the router's hold method
// if it should stop the agent's queue. A task's own waits are in internal/task/wait.go.
// No view needs a change.
package waits
