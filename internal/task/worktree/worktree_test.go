package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"crux/internal/config"
	"crux/internal/proc"
	"crux/internal/project"
)

func TestOpenAndBaseSayWhatToDo(t *testing.T) {
	f := newFixture(t, "git checkout -q --detach")
	_, err := f.Base(t.Context(), "")
	f.wantError(err, "detached")
	_, err = f.Base(t.Context(), "main~0")
	f.wantError(err, "does not exist")
	_, err = f.Provide(t.Context(), "dev", "/", f.work)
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

func TestAnyNamesGiveBranchesOfTheirOwn(t *testing.T) {
	f := newFixture(t, "")
	name := func(agent, task string) string { return must(f.NewBranch(t.Context(), agent, task)) }
	f.want(name("dev-1", "v1.2"), "crux/dev-1/v1.2")
	for _, task := range []string{"", "a b", "a-b", "a/b", "a...b", "a.lock", "..lock.lock", "-a", "@{", "é", "è", "saved-1", "_merge", hashedSlug("a b"), strings.Repeat("x", 300)} {
		f.want(name("dev", task), "crux/dev/"+taskSlug(task))
		f.user("git branch " + name("dev", task))
		if strings.HasPrefix(worktreeName(task), "_") {
			t.Errorf("%q gives the folder %s", task, worktreeName(task))
		}
	}
}

func TestATaskGetsNoEarlierBranchsWork(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "git branch crux/qa; git branch crux/dev/u/mine")
	name := func(agent, task string) string { return must(f.NewBranch(t.Context(), agent, task)) }
	f.doTask("t", "echo old >old")
	f.want(name("dev", "T")+" "+name("dev", "u")+" "+name("qa", "t"), "crux/dev/T-2 crux/dev/u-2 crux-tasks/qa/t")

	// A node may have a branch that the hub has never seen.
	must(f.Begin(t.Context(), f.task("t"), Fresh, f.work))
	f.want(f.agent("ls; git show crux/dev/saved-1:old"), "a b old")
	f.want(f.changed("t"), "")

	f = newFixture(t, "git branch crux")
	must(f.Provide(t.Context(), "dev", f.top, f.work))
	f.agent("echo 1 >loose")
	must(f.Begin(t.Context(), Task{Agent: "dev", Branch: name("dev", "t")}, Fresh, f.work))
	f.want(f.agent("git branch --show-current; git show crux-tasks/dev/saved-1:loose"), "crux-tasks/dev/t 1")
	f.user("git branch crux-tasks/qa")
	_, err := f.NewBranch(t.Context(), "qa", "t")
	f.wantError(err, "git branch -m")
}

// git sets core.ignoreCase on a disk where two folders of refs cannot differ in case alone.
func TestAgentsThatDifferInCaseShareNoFolderOfRefs(t *testing.T) {
	f := newFixture(t, "git config core.ignoreCase true; git branch crux/QA/old")
	name := func(agent string) string { return must(f.NewBranch(t.Context(), agent, "t")) }
	f.want(name("dev")+" "+name("qa"), "crux/dev/t crux-tasks/qa/t")
	if strings.EqualFold(name("Dev"), name("dev")) {
		t.Errorf("Dev has the branch %s", name("Dev"))
	}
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
	f.Repo, f.work.Copy = must(Open(t.Context(), project.Project(root))), []string{".e*", "absent"}
	var agents sync.WaitGroup
	for _, name := range []string{"Odd / name", "other"} {
		agents.Go(func() { must(f.Provide(t.Context(), name, root, f.work)) })
	}
	f.workdir = must(f.Provide(t.Context(), "dev", root, f.work))
	agents.Wait()
	f.want(f.workdir, f.dirOf("dev")+"/app")
	f.want(must(config.Find(f.workdir)), root+"/.crux/config.yaml")
	f.setGate("test -f .env && test -f new")
	f.doTask("t", "cp .env new")
	f.land("t")
	f.want(f.sh(root, "cat new; git log -1 --format=%an; git status --porcelain"), "key Ann ?? app/.env")
}

func TestOnlyTheAgentsWorkIsCommitted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "echo secret >.env; echo mine >a")
	f.work.Copy, f.work.Setup = []string{".env", "a"}, "echo made >made; echo set >>b"
	f.setGate("echo x >report; echo x >>new; rm a; touch cache; seq 100000; exit 3")
	result := f.doTask("t", `mkdir .gemini; echo Added by crux >.gemini/settings.json; echo 1 >new; git add -A; git commit -qm all`)
	f.want(f.changed("t")+leftOutOf(result), "new")
	f.want(f.user("git log --all --format=%s -- .env"), "")
	f.want(must(f.AgentsMessage(t.Context(), result.Change, "main", "")), "all")
	failure := f.check("t").Failure
	if failure == nil || !strings.HasSuffix(failure.Output, "100000\n(exit status 3)") || len(failure.Output) > 8000 {
		t.Fatalf("the failure is %v", failure)
	}
	f.want(f.agent("cat a new made .env; ls"), "a 1 made secret a b made new")
	f.agent("echo more >>b; git add -A")
	f.commitTask("t")
	f.want(f.changed("t"), "b new")
	f.begin("next", false)
	f.want(f.agent("cat .gemini/settings.json"), "Added by crux")
	f.commitTask("next")
	f.want(f.changed("next"), "")
}

func TestAnAdaptersAdditionsToItsCommittedEntryStayOut(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "mkdir .gemini; echo Added by crux >.gemini/settings.json; git add -A; git commit -qm entry")
	f.doTask("t", "echo Added by crux >>.gemini/settings.json; echo 1 >new; git add -A; git commit -qm all")
	f.want(f.changed("t"), "new")
}

func TestACopyGoesThroughNoLink(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "mkdir conf outside; echo key >conf/key; echo env >.env; echo kept >outside/file")
	f.work.Copy = []string{".env", "conf"}
	f.doTask("t", "ln -sf "+f.top+"/outside/file .env")
	f.begin("t", false)
	f.doTask("t", "rm -r conf; ln -s "+f.top+"/outside conf; git add conf")
	_, err := f.Begin(t.Context(), f.task("t"), AsItIs, f.work)
	f.wantError(err, "conf is a link")
	f.want(f.user("ls outside; cat outside/file"), "file kept")
}

func TestCommitWorkFindsTheWorkWhereverHeadIs(t *testing.T) {
	for name, script := range map[string]string{
		"another branch": "git checkout -qb mine; echo 2 >two; git add .; git commit -qm two",
		"detached":       "git checkout -q --detach; echo 2 >two",
		"from the base":  "git checkout -q --detach main; echo 2 >two",
		"stale lock":     "echo 2 >two; touch -t 202001010000 $(git rev-parse --git-dir)/index.lock",
		"deleted branch": "echo 2 >two; git update-ref -d refs/heads/crux/dev/t",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "")
			result := f.doTask("t", "echo 1 >one; git add .; git commit -qm one; "+script)
			if result.Rejoined != "" != (name == "from the base") {
				t.Errorf("got %+v", result)
			}
			f.want(f.changed("t"), "one two")
			f.want(f.commitTask("t").Head, result.Head)
			f.want(f.agent("git status --porcelain --branch"), "## crux/dev/t")
		})
	}
}

func TestBeginLosesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	must(f.Provide(t.Context(), "dev", f.top, f.work))
	f.agent("echo 1 >loose")
	f.begin("t", false)
	f.want(f.user("git show crux/dev/saved-1:loose"), "1")
	f.agent("test ! -e loose; echo 2 >half")
	f.begin("u", false)
	f.agent("echo 3 >other")
	f.commitTask("t") // which is no longer the worktree's task
	f.want(f.changed("t"), "half")

	f.user("git checkout -q crux/dev/t")
	_, err := f.Begin(t.Context(), f.task("t"), AsItIs, f.work)
	f.wantError(err, "checked out in "+f.top)
	f.user("git checkout -q main")

	f.agent("git checkout -q --detach; git add .; git commit -qm detached; rm -r " + f.workdir)
	f.work.Setup = "echo no network; false"
	_, err = f.Begin(t.Context(), f.task("new"), Fresh, f.work)
	f.wantError(err, "no network")
	f.begin("t", false) // its own work may be the cause
	f.want(f.agent("cat half; git show crux/dev/saved-2:other"), "2 3")
}

func TestAWorktreeIsRepairedAfterAKill(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	must(0, f.prepareRoot())
	f.user("git worktree add -q --detach --no-checkout --lock " + f.workdir)
	head := f.doTask("t", "echo 1 >one").Head
	interrupt := func(state, script string) {
		tree, _ := f.load("dev")
		if err := tree.setUndo(state); err != nil {
			t.Fatal(err)
		}
		f.agent(script)
		f.want(f.commitTask("t").Head, head)
	}
	interrupt("HEAD", "rm a; echo half >b; touch stray")
	interrupt(f.agent("git rev-parse HEAD^{tree}"), "touch report; rm one")

	f.agent("rm .git; echo 2 >two")
	result := f.commitTask("t")
	f.want(result.Head+result.Aside[0].Branch, head+"crux/dev/t")
	f.want(f.agent("cat one "+result.Aside[0].Dir+"/two"), "1 2")

	moved := filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "moved")
	f.user("cp -a . " + moved)
	f.top, f.Repo = moved, must(Open(t.Context(), project.Project(moved)))
	f.workdir = f.dirOf("dev")
	f.doTask("t", "echo 3 >three")
	f.want(f.changed("t"), "one three")
}

func TestAGateEndsWithAllItsProcesses(t *testing.T) {
	t.Setenv(project.TokenVariable, "secret")
	f := newFixture(t, "mkfifo started")
	f.doTask("t", "touch one")
	f.setGate(`cat; test -z "$CRUX_TOKEN" && { (sleep 600 &); sleep 600; }`)
	f.work.Gates[0].Timeout = 200 * time.Millisecond
	f.want(f.check("t").Failure.Output, "(timed out after 200ms)")

	f.setGate(`touch report; echo >"$CRUX_ROOT/started"; sleep 600`)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { must(os.ReadFile(f.top + "/started")); cancel() }()
	_, err := f.Gate(ctx, f.task("t"), "main", f.work)
	if left := (proc.Family{Mark: processMarkPrefix(f.project)}).Members(); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Fatalf("got %v, and %v are left", err, left)
	}

	stray := command(t.Context(), f.top, processMarkPrefix(f.project)+"old", "sh", "-c", "echo >started; exec sleep 600")
	must(0, stray.Start())
	must(os.ReadFile(f.top + "/started"))
	must(0, EndStrays(f.project))
	f.wantError(stray.Wait(), "signal")
}
