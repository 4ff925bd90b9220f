package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/task/worktree/git"
)

func TestACopyGoesThroughNoLink(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "mkdir conf outside; echo key >conf/key; echo env >.env; echo kept >outside/file")
	f.work.Copy = []string{".env", "conf"}
	f.doTask("t", "ln -sf "+f.top+"/outside/file .env")
	f.begin("t", false)
	f.doTask("t", "rm -r conf; ln -s "+f.top+"/outside conf; git add conf")
	_, err := f.Begin(t.Context(), f.task("t"), KeepBranch, f.work)
	f.wantError(err, "conf is a link")
	f.want(f.user("ls outside; cat outside/file"), "file kept")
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
	f.want(result.Head+result.MovedFiles[0].Branch, head+"crux/dev/t")
	f.want(f.agent("cat one "+result.MovedFiles[0].Dir+"/two"), "1 2")

	moved := filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "moved")
	f.user("cp -a . " + moved)
	f.top = moved
	f.Repo = must(Open(t.Context(), project.Project(moved)))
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
	_, err := f.RunGates(ctx, f.task("t"), "main", f.work)
	if left := (proc.Family{Mark: processMarkPrefix(f.project)}).Members(); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Fatalf("got %v, and %v are left", err, left)
	}

	stray := git.Command(t.Context(), f.top, processMarkPrefix(f.project)+"old", "sh", "-c", "echo >started; exec sleep 600")
	must(0, stray.Start())
	must(os.ReadFile(f.top + "/started"))
	must(0, KillOrphans(f.project))
	f.wantError(stray.Wait(), "signal")
}
