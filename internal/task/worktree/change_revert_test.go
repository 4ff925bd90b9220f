package worktree

import (
	"strings"
	"testing"
)

func TestRevertUndoesExactlyTheTasksWork(t *testing.T) {
	t.Parallel()
	// Each script ends with the work merged. The branch "pr", if there is one, is what was pushed.
	const (
		pushed = "git checkout -qb pr; echo one >f; save 1; echo two >g; save 2; git checkout -q main; echo c >c; save other; "
		merged = "; echo A $(git rev-parse HEAD) >.git/landed"
		joined = "git checkout -qb theirs pr; echo more >h; save colleague; git checkout -q main; "
	)
	for _, c := range []struct{ name, script, wantFiles, wantConflicts string }{
		{"later work stays", "echo one >f; task A; echo c >c; save other", "f", ""},
		{"newest first", "echo x >>a; task A; echo y >>a; task B; echo z >>a; task C; sort -k2 -o .git/landed .git/landed", "a", ""},
		{"rebased and pruned", "echo one >f; task A; git checkout -qb up HEAD~; save up; git checkout -q main; git rebase -q up; prune", "f", ""},
		{"a conflict with no markers", "echo one >f; echo x >>a; task A; echo two >f; save other", "a", "f"},
		{"squashed on a forge", pushed + joined + "git merge -q --squash theirs; save squash" + merged, "f g h", ""},
		{"merged on a forge", pushed + joined + "git merge -q --no-edit theirs" + merged, "f g h", ""},
		{"rebased on a forge", pushed + "git cherry-pick main..pr" + merged, "f g", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, historyTools+c.script)
			var targets []RevertTarget
			for _, task := range f.landed() {
				target := RevertTarget{MergedTask: task}
				if strings.HasPrefix(c.script, pushed) {
					target.Pushed = Change{Start: f.user("git rev-parse pr~2"), Head: f.user("git rev-parse pr")}
				}
				targets = append(targets, target)
			}
			inverse := must(f.Revert(t.Context(), "crux/revert/A", "main", targets))
			f.want(strings.Join(inverse.Conflicts, " "), c.wantConflicts)
			f.want(f.user("git diff --name-only main crux/revert/A"), c.wantFiles)
			f.want(f.user("git show crux/revert/A:a"), "a")
			f.want(f.user("git rev-parse crux/revert/A^"), f.user("git rev-parse main"))
		})
	}
}
