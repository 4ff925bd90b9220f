package worktree

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// historyTools are shell functions that commit as a task or as a person would. The tests edit lines
// of the file "list" that are far enough apart not to conflict.
const historyTools = `
save() { git add -A; git commit -q --allow-empty -m "$1"; }
task() { save "Do $1

Crux-Task: $1"; echo "$1 $(git rev-parse HEAD)" >>.git/landed; }
of() { grep "^$1 " .git/landed | cut -d' ' -f2; }
change() { sed "$1" list >new; mv new list; }
prune() { git reflog expire --expire=now --all; git gc -q --prune=now; }
`

func (f *fixture) landed() (tasks []MergedTask) {
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(f.top, ".git", "landed"))))) {
		ids := append(strings.Fields(line), "")
		tasks = append(tasks, MergedTask{ID: ids[0], Commit: ids[1], Head: ids[2], CreatedAt: time.Now().Add(-time.Hour)})
	}
	return tasks
}

func TestWorkIsMissingOnlyIfUndoneOrDropped(t *testing.T) {
	t.Parallel()
	const (
		adds     = "echo one >f; task A; "
		edits    = "change s/^5$/five/; task A; "
		appends  = "echo x >>list; task A; echo y >>list; task B; "
		twoFiles = "echo one >f; change s/^5$/five/; task A; "
		upstream = "git checkout -qb up HEAD~2; change s/^1$/first/; save up; git checkout -q main; "
	)
	for _, c := range []struct{ name, script, want string }{
		{"untouched", adds + "echo c >c; save other", ""},
		{"reverted", twoFiles + "echo two >g; task B; git revert --no-edit $(of A)", "A"},
		{"reverted, then edited nearby", edits + "git revert --no-edit HEAD; change s/^5$/cinq/; save other", "A"},
		{"reverted with a conflict", twoFiles + "change s/five/FIVE/; task B; git revert $(of A) || git checkout --ours list; git commit -qa --no-edit", "A"},
		{"the revert reverted", twoFiles + "git revert --no-edit HEAD; change s/^1$/first/; save other; git revert --no-edit HEAD~", ""},
		{"reverted three times", adds + "for i in 1 2 3; do git revert --no-edit HEAD; done", "A"},
		{"reverted, and done by hand", edits + "git revert --no-edit HEAD; change 's/^5$/five/;s/^1$/first/'; save again", ""},
		{"reverted, and back bit by bit", "change 's/^5$/five/;s/^9$/nine/'; task A; git revert --no-edit HEAD; change s/^1$/first/; save 1; change s/^5$/five/; save 2; change s/^9$/nine/; save 3", ""},
		{"the later one reverted", appends + "git revert --no-edit HEAD", "B"},
		{"reset", appends + "git reset -q --hard HEAD~", "B"},
		{"reset, and the file made anew", adds + "git reset -q --hard HEAD~; echo two >f; task B", "A"},
		{"reset and pruned", adds + "git reset -q --hard HEAD~; prune", "A"},
		{"dropped in a rebase", adds + "echo two >g; task B; git rebase -q --onto HEAD~2 HEAD~", "A"},
		{"rebased", appends + upstream + "git rebase -q up", ""},
		{"rebased and pruned", appends + upstream + "git rebase -q up; prune", ""},
		{"rebased, then reverted", appends + upstream + "git rebase -q up; git revert --no-edit HEAD", "B"},
		{"amended", adds + "echo better >f; git commit -qa --amend --no-edit", ""},
		{"amended with new words", "seq 4 >f; task A; seq 3 >f; git commit -qa --amend -m mine", ""},
		{"amended away", adds + "git rm -q f; echo c >>a; git commit -qa --amend --no-edit", "A"},
		{"squashed", edits + "change s/five/cinq/; task B; git reset -q --soft HEAD~2; save both", ""},
		{"merged from another branch", "git checkout -qb side; " + adds + "git checkout -q main; save other; git merge -q --no-edit side", ""},
		{"only on another branch", "git checkout -qb side; " + adds + "git checkout -q main", "A"},
		{"undone by hand, file by file", twoFiles + "change s/^1$/first/; save 1; rm f; save 2; change s/five/5/; echo c >>a; save 3", "A"},
		{"undone by hand beside later work", appends + "change /x/d; save mine", "A"},
		{"two undone at once", edits + "change s/five/cinq/; task B; git checkout -q HEAD~2 list; save back", "A B"},
		{"a deletion undone", "rm a; task A; echo a >a; save back", "A"},
		{"a binary file undone", `printf '\0x' >a; task A; echo a >a; save back`, "A"},
		{"a mode undone", "chmod +x a; task A; chmod -x a; save back", "A"},
		{"an odd name undone", `echo one >'":f g'; task A; rm ./*g; save back`, "A"},
		{"partly tidied away", twoFiles + "rm f; save tidy", ""},
		{"built on", adds + "echo more >>f; save more", ""},
		{"replaced by a person", "echo x >>list; task A; change s/x/z/; save mine", ""},
		{"replaced by another file", adds + "rm f; echo two >g; save mine", ""},
		{"renamed", adds + "git mv f g; save mine", ""},
		{"moved to another file", "echo x >>list; task A; change /x/d; echo x >>a; save mine", ""},
		{"taken out by a task", adds + "rm f; task B; echo c >c; save other", ""},
		{"there already", "git checkout -qb side; " + adds + "git checkout -q main; echo one >f; save mine; echo A $(git rev-parse HEAD side) >.git/landed", ""},
		{"there already, then reverted", "git checkout -qb side; " + adds + "git checkout -q main; echo one >f; save mine; echo A $(git rev-parse HEAD side) >.git/landed; git revert --no-edit HEAD", "A"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, historyTools+"seq 12 >list; save list; "+c.script)
			f.want(strings.Join(must(f.MissingTasks(t.Context(), "main", f.landed())), " "), c.want)
		})
	}
}

// thousandTasks creates tasks that each add a line to one file. A person then removes one line.
func thousandTasks(t *testing.T) (*fixture, []MergedTask) {
	f := newFixture(t, "")
	var stream, list strings.Builder
	commit := func(message, content string) {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter P <p@example.com> 1 +0000\ndata <<.\n%s\n.\nM 644 inline list\ndata <<.\n%s.\n", message, content)
	}
	stream.WriteString("reset refs/heads/main\nfrom refs/heads/main^0\n")
	for i := range 1000 {
		fmt.Fprintln(&list, "line", i)
		commit(fmt.Sprint("Do it\n\n", TaskTrailer, "t", i), list.String())
	}
	commit("Undo one", strings.Replace(list.String(), "line 500\n", "", 1))
	must(f.git.WithInput(stream.String()).Output(t.Context(), "fast-import", "--quiet"))
	var tasks []MergedTask
	for i, id := range strings.Fields(f.user("git rev-list --reverse -1000 main~")) {
		tasks = append(tasks, MergedTask{ID: fmt.Sprint("t", i), Commit: id})
	}
	return f, tasks
}

func TestAThousandTasksTakeAFewGitCommands(t *testing.T) {
	f, tasks := thousandTasks(t)
	trace := filepath.Join(t.TempDir(), "trace")
	t.Setenv("GIT_TRACE", trace)
	f.want(strings.Join(must(f.MissingTasks(t.Context(), "main", tasks)), " "), "t500")
	if commands := strings.Count(string(must(os.ReadFile(trace))), "built-in: git"); commands == 0 || commands > 20 {
		t.Fatalf("it ran git %d times", commands)
	}
}
