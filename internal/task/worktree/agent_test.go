package worktree

import "testing"

func TestBeginLosesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	must(f.EnsureWorktree(t.Context(), "dev", f.top, f.work))
	f.agent("echo 1 >loose")
	f.begin("t", false)
	f.want(f.user("git show crux/dev/saved-1:loose"), "1")
	f.agent("test ! -e loose; echo 2 >half")
	f.begin("u", false)
	f.agent("echo 3 >other")
	f.commitTask("t") // which is no longer the worktree's task
	f.want(f.changed("t"), "half")

	f.user("git checkout -q crux/dev/t")
	_, err := f.Begin(t.Context(), f.task("t"), KeepBranch, f.work)
	f.wantError(err, "checked out in "+f.top)
	f.user("git checkout -q main")

	f.agent("git checkout -q --detach; git add .; git commit -qm detached; rm -r " + f.workdir)
	f.work.Setup = "echo no network; false"
	_, err = f.Begin(t.Context(), f.task("new"), ResetBranch, f.work)
	f.wantError(err, "no network")
	f.begin("t", false) // its own work may be the cause
	f.want(f.agent("cat half; git show crux/dev/saved-2:other"), "2 3")
}
