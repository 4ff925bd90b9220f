package worktree

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/project"
)

// nodeFixture is a hub's repository and a node's folder. It is also the FileStore between them.
type nodeFixture struct {
	*fixture
	folder string
	mirror *Repo
	bundle bytes.Buffer
	// sent counts the bytes of all bundles.
	sent int64
}

func (p *nodeFixture) Upload(_ context.Context, file io.ReadSeeker) (string, error) {
	n, err := p.bundle.ReadFrom(file)
	p.sent += n
	return "bundle", err
}

func (p *nodeFixture) Download(_ context.Context, _ string, file io.Writer) error {
	_, err := p.bundle.WriteTo(file)
	return err
}

// newNodeFixture runs a script in the node's folder, in which $hub is the hub's.
func newNodeFixture(f *fixture, script string) *nodeFixture {
	p := &nodeFixture{fixture: f, folder: must(filepath.EvalSymlinks(f.TempDir()))}
	f.sh(p.folder, "hub='"+f.top+"'\n"+script)
	f.workdir = NodeRepo(project.Project(p.folder)).dirOf("dev")
	return p
}

// stepOnNode runs one step of a task on the node, and returns what the node would send to the hub.
func (p *nodeFixture) stepOnNode(task string, commit bool) (from string, back Transfer) {
	ctx := p.Context()
	branch := p.task(task).Branch
	mirror, sent, err := Fetch(ctx, project.Project(p.folder), p, func(have []string) (Transfer, error) {
		return p.PackForNode(ctx, p, "main", branch, have)
	})
	p.mirror = must(mirror, err)
	if commit {
		must(mirror.CommitWork(ctx, p.task(task), false, p.work))
	}
	must(mirror.SyncBranch(ctx, p.task(task), sent.Head, p.work))
	must(mirror.Begin(ctx, p.task(task), KeepBranch, p.work))
	must(0, mirror.PruneBranches(ctx, branch))
	return sent.Head, must(mirror.PackForHub(ctx, p, branch, sent))
}

func (p *nodeFixture) receive(task, from string, back Transfer) error {
	return p.ReceiveFromNode(p.Context(), p, p.task(task).Branch, from, back, p.user("git rev-parse main"))
}

func (p *nodeFixture) step(task string, commit bool) string {
	from, back := p.stepOnNode(task, commit)
	must(0, p.receive(task, from, back))
	must(0, p.mirror.MarkShared(p.Context(), p.task(task).Branch, back.Head))
	return back.Head
}

func (p *nodeFixture) commitOnHub(script string) {
	p.user("git checkout -q crux/dev/t; " + script + "; git checkout -q main")
}

func TestANodesFolderMayBeAnything(t *testing.T) {
	const large = 100_000
	for name, c := range map[string]struct {
		script string
		thin   bool
	}{
		"no repository":  {"true", false},
		"an old clone":   {`git clone -q "$hub" .; git reset -q --hard HEAD^; echo mine >a`, true},
		"a shallow one":  {`git clone -q --depth 1 "file://$hub" .`, false},
		"another's root": {"git init -q; git commit -q --allow-empty -m other", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newNodeFixture(newFixture(t, "head -c 100000 /dev/urandom >large; git add .; git commit -qm large; echo c >c; git add .; git commit -qm c"), c.script)
			const state = "git for-each-ref 2>&1 && git status --porcelain; true"
			before := p.sh(p.folder, state)
			p.step("t", false)
			p.agent("cat c >d")
			p.step("t", true)
			p.land("t")
			p.want(p.user("cat d"), "c")
			p.want(p.sh(p.folder, state), before)
			if p.sent < large != c.thin || p.sent > 2*large {
				t.Errorf("%d bytes were sent", p.sent)
			}
		})
	}
}

func TestAShallowHubWithItsProjectInASubfolder(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `mkdir app; echo c >app/c; git add .; git commit -qm app; git clone -q --depth 1 "file://$PWD" shallow`)
	f.top = filepath.Join(f.top, "shallow")
	f.Repo = must(Open(t.Context(), project.Project(f.top+"/app")))
	f.work.Copy = []string{".env"}
	f.work.Setup = "cat .env c >made"
	p := newNodeFixture(f, "echo key >.env")
	p.step("t", false)
	p.want(must(p.mirror.EnsureWorktree(t.Context(), "dev", p.folder, p.work)), p.workdir+"/app")
	p.want(p.agent("cat app/made; echo d >app/d; git add -A; git commit -qm all"), "key c")
	p.step("t", true)
	p.want(p.user("git log --format= --name-only main..crux/dev/t"), "app/d")
}

func TestBothSidesChangeABranch(t *testing.T) {
	t.Parallel()
	p := newNodeFixture(newFixture(t, ""), "true")
	p.step("t", false)
	p.agent("echo 1 >one")
	p.step("t", true)

	// Either side may rewrite the branch if the other has not changed it.
	p.agent("git mv one uno; git commit -q --amend -m amended")
	p.step("t", true)
	p.want(p.changed("t"), "uno")
	p.commitOnHub("git mv uno eins; git commit -q --amend -m again")
	p.step("t", false)
	p.want(p.agent("ls"), "a b eins")

	// The node's response is delayed, and a person commits before the hub receives it.
	p.agent("echo 2 >two")
	from, back := p.stepOnNode("t", true)
	p.commitOnHub("echo 3 >three; git add .; git commit -qm three")
	if err := p.receive("t", from, back); !errors.Is(err, ErrMoved) {
		t.Fatalf("got %v, want ErrMoved", err)
	}
	p.step("t", true)
	p.want(p.changed("t"), "eins three two")

	p.agent("echo agent >a")
	p.commitOnHub("echo person >a; git commit -qam person")
	p.step("t", true)
	p.want(strings.Join(p.describe("t").Conflicts, " "), "a")

	p.user("git branch -D crux/dev/t")
	p.step("t", false)
	p.want(p.agent("cat a; ls"), "a a b")
}

func TestANodeKeepsOnlyBranchesThatTheHubLacks(t *testing.T) {
	t.Parallel()
	p := newNodeFixture(newFixture(t, ""), "true")
	p.step("done", false)
	p.agent("echo 1 >one")
	p.step("done", true)
	p.step("cancelled", false)
	p.agent("echo 2 >two")
	p.step("next", false)
	p.want(p.agent("git for-each-ref --format='%(refname:short)' refs/heads"), "crux/dev/cancelled crux/dev/next main")
	p.step("cancelled", false)
	p.want(p.changed("cancelled"), "two")
	p.step("done", false)
	p.want(p.agent("ls"), "a b one")
}

func TestTheHubTakesOneWholeBranchFromABundle(t *testing.T) {
	t.Parallel()
	p := newNodeFixture(newFixture(t, ""), "true")
	base := p.step("t", false)
	head := p.agent("echo 1 >one; git add .; git commit -qm one; git tag v1; git branch -f main; git rev-parse HEAD")
	alien := p.agent("git branch alien $(git commit-tree -m alien HEAD^{tree}); git rev-parse alien")
	p.agent("git bundle create -q all.bundle --all")
	bundle := must(os.ReadFile(filepath.Join(p.workdir, "all.bundle")))
	receive := func(data []byte, head string) error {
		p.bundle.Write(data)
		return p.receive("t", base, Transfer{Bundle: "bundle", Head: head})
	}
	p.wantError(receive(bundle[:len(bundle)-50], head), "receive the node's commits")
	p.wantError(receive(bundle, "--all"), "not all commit ids")
	p.wantError(receive(bundle, strings.Repeat("1", 40)), "receive the node's commits")
	p.wantError(receive(bundle, alien), "no history in common")
	p.user("git checkout -q crux/dev/t")
	p.wantError(receive(bundle, head), "is checked out in")
	p.user("git checkout -q main")
	must(0, receive(bundle, head))
	p.want(p.user("git for-each-ref --format='%(refname:short) %(objectname)'"), "crux/dev/t "+head+" main "+base)
}
