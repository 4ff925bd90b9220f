package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"crux/internal/config"
	"crux/internal/project"
)

func TestOpenAndBaseSayWhatToDo(t *testing.T) {
	f := newFixture(t, "git checkout -q --detach")
	_, err := f.Base(t.Context(), "")
	f.wantError(err, "detached")
	_, err = f.Base(t.Context(), "main~0")
	f.wantError(err, "does not exist")
	_, err = f.EnsureWorktree(t.Context(), "dev", "/", f.work)
	f.wantError(err, "outside the repository")
	dir := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	_, err = Open(t.Context(), project.Project(dir))
	f.wantError(err, "git init")
	f.sh(dir, "git init -q")
	_, err = Open(t.Context(), project.Project(dir))
	f.wantError(err, "no commit")
	t.Setenv("PATH", dir)
	_, err = Open(t.Context(), project.Project(dir))
	f.wantError(err, "install")
}

func TestTheUsersSettingsChangeNothing(t *testing.T) {
	f := newFixture(t, `mkdir .git/hooks
		for h in post-commit post-checkout post-merge reference-transaction post-index-change; do
			printf '#!/bin/sh\ntouch %s/hooked; exit 1\n' "$PWD" >.git/hooks/$h; chmod +x .git/hooks/$h
		done
		for s in log.showSignature=true status.showUntrackedFiles=no core.fileMode=false core.ignoreCase=true merge.autoStash=true merge.ff=only merge.verifySignatures=true \
			rerere.enabled=true diff.external=false diff.noprefix=true color.ui=always branch.main.mergeOptions=--squash; do
			git config "${s%=*}" "${s#*=}"
		done`)
	t.Setenv("GIT_DIR", "/nonexistent")
	f.setGate("git rev-parse HEAD")
	result := f.doTask("t", `chmod +x a; mv .gitignore .GitIgnore; echo 1 >'-é *'; echo 2 >'line
break'; rm b; mkdir b; echo 3 >b/c`)
	if diff := string(must(f.Diff(t.Context(), result.Change)).Text); !strings.Contains(diff, "+++ b/-é *") || strings.Contains(diff, "\x1b") {
		t.Errorf("the diff is %q", diff)
	}
	commit := f.candidate("t")
	must(0, f.Land(t.Context(), "main", commit, "crux/dev/t", result.Head))
	os.Unsetenv("GIT_DIR")
	f.want(f.user("test ! -e hooked; test -x a; test -e .GitIgnore; cat ./-* line* b/c; git log --format=%an:%s"), "1 2 3 crux:Merge it P:first")
}

func TestAProjectInASubfolderOfALinkedWorktree(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `git config user.name Ann; git checkout -q --detach; git worktree add -q 'my [co]' main
		cd my*; mkdir -p app/.crux; touch app/.crux/config.yaml; git add .; git commit -qm app; echo key >app/.env`)
	root := filepath.Join(f.top, "my [co]/app")
	f.Repo = must(Open(t.Context(), project.Project(root)))
	f.work.Copy = []string{".e*", "absent"}
	var agents sync.WaitGroup
	for _, name := range []string{"Odd / name", "other"} {
		agents.Go(func() { must(f.EnsureWorktree(t.Context(), name, root, f.work)) })
	}
	f.workdir = must(f.EnsureWorktree(t.Context(), "dev", root, f.work))
	agents.Wait()
	f.want(f.workdir, f.dirOf("dev")+"/app")
	f.want(must(config.Find(f.workdir)), root+"/.crux/config.yaml")
	f.setGate("test -f .env && test -f new")
	f.doTask("t", "cp .env new")
	f.land("t")
	f.want(f.sh(root, "cat new; git log -1 --format=%an; git status --porcelain"), "key Ann ?? app/.env")
}
