package permit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// worktree has a folder web, and a link out that leaves it.
func worktree(t testing.TB) Rules {
	t.Helper()
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "web", "src"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, link := range []string{"out", "web/up"} {
		if err := os.Symlink(t.TempDir(), filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	return Rules{Dir: dir, Commands: []string{"make test", "git add", "git commit", "git status", "git diff", "CI=1 npm test", ""}}
}

var everyday = []string{
	"make test", "make  test -- --grep=a src/b.js", "make test\n", "CI=1 npm test", `"make" 'test'`,
	`git add -A && git commit -m "Add a cart (it's small); see #3 | more"`,
	"git commit -m 'One\n\nTwo $(not run) `nor this`'",
	`git commit -m $'One\n\nTwo'`,
	`git commit -m "Say \"hi\" for \$5"`,
	"git commit -m \"$(cat <<'EOF'\nOne\n\nIt's $(not run).\nEOF\n)\"",
	"git commit -F - <<'EOF'\nOne\nEOF",
	`printf '%s\n' One Two | git commit -F -`,
	"git add src/*.go \\\n  README.md\ngit status # is it clean?",
	"git status --short | head", "git diff | sed -n '1,80p'", "git status -s | cut -c4- | sort -u | wc -l",
	"cd web && make test 2>&1 | tail", "cd DIR/web; cd src && make test |& tail -n 20", "(cd web && make test) || true",
	`make test 2>/dev/null | grep -E -A 3 "ok\b|FAIL" | head -5; echo "status $?"`,
	"git -C DIR status", "git --no-pager diff",
}

var needsAPerson = []string{
	"", "make", "make tests", "make install", "X=1 make test", "CI=2 npm test", "PATH=. ; make test", "make te*t", "make $(echo test)",
	"echo alone", "cd web", "make test 'unclosed",
	"make test; rm x", "make test && rm x", "make test\nrm x", "make test | sh", "make test &", "make test # \\\nrm x", "make test\r",
	"make test $(rm x)", "make test `rm x`", `make test "$(echo "$(rm x)")"`, "make test <(rm x)", "make test $TOKEN", "make test ${x:=y}", "make test $((x=1))",
	"git commit -F - <<EOF\n$(rm x)\nEOF", `git commit -m "$(cat notes)"`, `git commit -m "$(<notes)"`,
	"make test >x", "make test 2>>x", "make test &>x", "make test >&x", "make test <x", ">x; make test", "{ make test; } >x", "make test {fd}>/dev/null",
	"make test | tee x", "make test | sort -o x", "make test | sort -rox", "make test | uniq - x", "make test | tail x", "make test | grep -f x",
	"make test | grep a x", "make test | grep *", "make test | rg --pre=sh a", "make test | sed -n '1w x'", "printf -v PATH .; make test",
	"cd .. && git status", "cd / && git status", "cd && git status", "cd - && git status", "cd ~ && git status", "cd out && git status",
	"cd web && cd up && git status", "cd out/.. && git status", "cd nowhere && git status", "cd $(echo /) && git status",
	"git -C .. status", "git -C web -C up status", "git -c alias.x=y status",
	"git() { rm x; }; git status", "export A=b; make test", "for f in a; do make test; done", "eval make test",
	"make test " + strings.Repeat("$(", maxLine),
}

func TestAllows(t *testing.T) {
	rules := worktree(t)
	for want, lines := range map[bool][]string{true: everyday, false: needsAPerson} {
		for _, line := range lines {
			if got := rules.Allows(strings.ReplaceAll(line, "DIR", rules.Dir), ""); got != want {
				t.Errorf("%.80q: got %t", line, got)
			}
		}
	}
}
