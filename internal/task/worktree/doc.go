// Package worktree gives each agent a git worktree, and takes a task's change through its
// gates to the base. It is the only package that runs git for tasks. Package task decides
// which step comes next; this package performs the step.
//
// A task passes through these methods of Repo:
//
//  1. EnsureWorktree creates the agent's worktree (agent.go).
//  2. Begin checks out the task's branch there, and runs the setup command (agent_begin.go).
//  3. CommitWork commits what the agent did, without secrets and generated files (commit.go).
//     The result is a Change: the commit that the work starts from, and its head (change.go).
//  4. Check squashes the change, and runs the commit hooks and the gates on it in a worktree
//     of the pool (pool_check.go, hooks.go).
//  5. MakeCandidate applies the change onto the current base, or onto the candidate ahead of it,
//     and RunGates tests the result. Sign and Land then move the base (merge.go, merge_land.go).
//
// A file's prefix names its part. The parts besides those above are:
//
//   - repo: opening the repository; its base, branches, refs and locks
//   - worktree: what all of crux's worktrees share, such as their stored notes, their repair
//     and the teardown that ends each use
//   - verdict: which trees have passed the gates, and whether the base fails them by itself
//   - history: whether a merged task's work is still on the base
//   - remote: fetching and pushing, for tasks that go by pull request
//   - node: sending commits between a hub and a node
//   - layout and relocate: where the worktrees are on disk, and moving them
//   - clean: what `crux clean` lists and removes
//
// Every method is safe to repeat after a kill, and to call for different agents at once. The
// git commands (package git) run no hooks and never prompt. Only Check and CheckBase run the
// commit hooks, and only Sign signs.
package worktree
