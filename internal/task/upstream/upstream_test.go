package upstream

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/config"
	"crux/internal/project"
)

// fixture is the user's clone, beside its remote ../origin, in which a colleague commits.
type fixture struct {
	*testing.T
	cfg *config.Config
}

func newFixture(t *testing.T) fixture {
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for _, who := range []string{"AUTHOR", "COMMITTER"} {
		t.Setenv("GIT_"+who+"_NAME", "Pat")
		t.Setenv("GIT_"+who+"_EMAIL", "pat@example.com")
	}
	top, _ := filepath.EvalSymlinks(t.TempDir())
	f := fixture{T: t, cfg: &config.Config{Root: top}}
	f.sh("git init -q -b main --template= origin; (cd origin; commit; git branch next); git clone -q origin shop")
	f.cfg = config.Empty(filepath.Join(top, "shop"))
	if err := project.Project(f.cfg.Root).PrepareState(); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f fixture) sh(script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", `commit() { git commit -q --allow-empty -m "$PWD"; }; `+script)
	cmd.Dir = f.cfg.Root
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// expect checks that a base's note has some words, or that there is none for "". It returns the note's command.
func (f fixture) expect(base string, freshness Freshness, want string) (command string) {
	f.Helper()
	note := Note(f.Context(), f.cfg, base, freshness)
	if !strings.Contains(note, want) || want == "" && note != "" {
		f.Fatalf("the note is %q, want %q", note, want)
	}
	_, command, _ = strings.Cut(note, "`")
	return strings.TrimSuffix(command, "`")
}

func TestBehindWithoutAFetch(t *testing.T) {
	f := newFixture(t)
	f.expect("main", Now, "")
	f.sh("git config fetch.prune true; echo mine > .git/FETCH_HEAD; cd ../origin; commit; commit; git tag v1; git branch -qD next")
	const refs = "git for-each-ref; cat .git/FETCH_HEAD"
	before := f.sh(refs)
	f.expect("main", LastFetch, "")
	f.expect("main", Recent, "")
	command := f.expect("main", Now, "main is 2 commits behind origin/main, and tasks start from main; catch up with `git pull --ff-only`")
	if after := f.sh(refs); after != before {
		t.Errorf("the refs were\n%s\nand are\n%s", before, after)
	}
	f.expect("", Recent, "2 commits behind")
	f.sh("(cd ../origin; commit); git fetch -q")
	f.expect("main", Recent, "3 commits behind")
	f.sh(command)
	f.expect("main", Recent, "")
}

func TestEachCommandCatchesUp(t *testing.T) {
	f := newFixture(t)
	f.sh("git branch -q --track mine origin/next; git branch --no-track alone; cd ../origin; git switch -q next")
	f.expect("alone", Now, "")
	f.expect("missing", Now, "")
	for _, c := range []struct{ script, want string }{
		{"true", "mine is 1 commit behind origin/next, and tasks start from mine; catch up with `git fetch origin next:mine`"},
		{"git worktree add -q '../my tree' mine", "my tree' pull --ff-only`"},
		{"(cd '../my tree'; commit); git worktree remove '../my tree'", "`git switch mine && git pull --rebase`"},
		{"commit", "`git pull --rebase`"},
	} {
		f.sh(c.script + "; cd ../origin; commit")
		f.sh(f.expect("mine", Now, c.want))
		f.expect("mine", Now, "")
	}
}

func TestARemoteThatFails(t *testing.T) {
	f := newFixture(t)
	f.sh("(cd ../origin; commit); git fetch -q; (cd ../origin; commit; commit)")
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "remote.origin.uploadpack")
	t.Setenv("GIT_CONFIG_VALUE_0", "mkdir ../asked && git-upload-pack") // it answers once
	f.expect("main", Now, "at least 2 commits behind")
	f.expect("main", Now, "is 1 commit behind")
}

func TestPullRequestsLackUnpushedCommits(t *testing.T) {
	f := newFixture(t)
	f.cfg.Work.Merge = config.MergePR
	f.sh("cd ../origin; git switch -q next; commit; git branch -f main")
	f.expect("main", Now, "")
	f.sh("git pull -q --ff-only; commit; commit")
	f.expect("main", Now, "tasks start from origin/main, which lacks 2 commits of your main")
	f.sh("git push -q ../origin main")
	f.expect("main", LastFetch, "lacks 2 commits")
	f.expect("main", Now, "")
}

func TestNobodyIsAskedForAPassword(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	f := newFixture(t)
	f.sh(`printf '#!/bin/sh\ntouch asked' >../ask; chmod +x ../ask; git remote set-url origin ` + server.URL)
	t.Setenv("GIT_ASKPASS", filepath.Join(f.cfg.Root, "../ask"))
	f.expect("main", Now, "")
	f.sh("test ! -e asked; ! GIT_TERMINAL_PROMPT=0 git ls-remote; test -e asked")
}
