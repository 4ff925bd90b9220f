package worktree

import (
	"errors"
	"testing"

	"crux/internal/task/forge"
)

var origin = Remote{Name: "origin"}

// newRemoteFixture is newFixture with a remote, a colleague's clone of that, and tasks that build on its main.
func newRemoteFixture(t *testing.T, script string) *fixture {
	f := newFixture(t, script+`
		git init -q --bare -b main --template= .git/origin; git remote add origin "file://$PWD/.git/origin"; git push -q origin main
		git clone -q .git/origin .git/kim`)
	f.work.Base = RemoteBase("main")
	must(0, f.FetchBase(t.Context(), origin, f.work.Base))
	return f
}

func (f *fixture) colleague(branch, script string) string {
	f.Helper()
	return f.user("cd .git/kim; git fetch -q; git checkout -qB " + branch + " origin/" + branch + "; " + script)
}

// prepare checks a task, and returns its remote branch with the push that is pending.
func (f *fixture) prepare(id string, known RemoteBranch) RemoteBranch {
	branch := f.task(id).Branch
	must(f.CommitWork(f.Context(), f.task(id), true, f.work))
	known = must(f.Sync(f.Context(), origin, branch, known))
	known.Name = branch
	known.PendingSource = must(f.Tip(f.Context(), branch))
	known.Pending = must(f.CommitToPush(f.Context(), branch, f.check(id).Change, known, LastPush{Start: f.starts[id]}, f.work.Base))
	return known
}

func (f *fixture) pushTask(id string, known RemoteBranch) RemoteBranch {
	return must(f.Push(f.Context(), origin, f.task(id).Branch, f.prepare(id, known)))
}

func TestAPushNeverTakesAColleaguesCommit(t *testing.T) {
	t.Parallel()
	f := newRemoteFixture(t, "")
	f.doTask("t", "echo one >c")
	known := f.pushTask("t", RemoteBranch{})
	f.doTask("t", "echo fix >d")
	stale := f.prepare("t", known)
	kims := f.colleague("crux/dev/t", "echo kim >e; git add .; git commit -qm Kim; git push -q; git rev-parse HEAD")
	if _, err := f.Push(t.Context(), origin, "crux/dev/t", stale); !errors.Is(err, ErrMoved) {
		t.Fatalf("got %v from a push whose lease has ended", err)
	}
	joined := must(f.Sync(t.Context(), origin, "crux/dev/t", stale))
	f.want(must(f.Sync(t.Context(), origin, "crux/dev/t", stale)).Head, joined.Head) // as after a crash
	f.begin("t", false)
	f.pushTask("t", joined)
	f.want(f.colleague("crux/dev/t", "git rev-parse HEAD^; cat c d e"), kims+" one fix kim")
}

func TestAnAgentThatGoesBackToAnOlderBaseUndoesNothingOfIt(t *testing.T) {
	t.Parallel()
	f := newRemoteFixture(t, "")
	old := f.doTask("t", "echo one >c").Change
	f.colleague("main", "echo new >a; git commit -qam New; git push -q")
	must(0, f.FetchBase(t.Context(), origin, f.work.Base))
	if fit := must(f.Fit(t.Context(), old, "", f.work.Base)); fit != Fits {
		t.Errorf("a change that applies to the base has the fit %d", fit)
	}
	f.begin("t", true)
	known := f.pushTask("t", RemoteBranch{})
	if fit := must(f.Fit(t.Context(), old, known.Head, f.work.Base)); fit != MustMove {
		t.Errorf("a change from before its remote branch has the fit %d", fit)
	}
}

func TestAPushIsSignedAndBringsItsLargeFiles(t *testing.T) {
	t.Parallel()
	requireProgram(t, "git-lfs")
	requireProgram(t, "ssh-keygen")
	f := newRemoteFixture(t, `git lfs install --local --skip-repo >/dev/null; git lfs track '*.bin' >/dev/null; git add .; git commit -qm LFS`)
	f.user(`ssh-keygen -q -t ed25519 -N '' -f .git/key; git config gpg.format ssh; git config user.signingKey "$PWD/.git/key"
		git config commit.gpgSign true; git config push.followTags true; git tag -am Mine mine`)
	f.doTask("t", "echo large >data.bin")
	f.pushTask("t", RemoteBranch{})
	f.want(f.user("cd .git/origin; git cat-file commit crux/dev/t | grep -c ^gpgsig; cat lfs/objects/*/*/*; git tag"), "1 large")
}

func TestARemotesFailureHasItsFix(t *testing.T) {
	t.Parallel()
	f := newRemoteFixture(t, "")
	f.doTask("t", "echo one >c")
	known := f.prepare("t", RemoteBranch{})
	f.user(`mkdir .git/origin/hooks; cd .git/origin/hooks; printf '#!/bin/sh\necho too large; exit 1' >pre-receive; chmod +x pre-receive`)
	_, err := f.Push(t.Context(), origin, "crux/dev/t", known)
	f.wantError(err, "too large")
	f.wantError(err, "change what it objects to")
	f.wantError(f.FetchBase(t.Context(), origin, RemoteBase("topic")), "push it with `git push origin topic`")
	f.wantError(f.RefreshBase(t.Context(), Remote{Name: "upstream"}, RemoteBase("topic")), "name another remote as forge.remote")

	outage := explainRemoteError("origin", "fetch main", errors.New("fatal: unable to access 'https://x/': Could not resolve host: x"))
	if want := (forge.Error{Cause: outage.Cause}); *outage != want {
		t.Errorf("an outage needs a person: %v", outage)
	}
}

func TestWorkStartsFromTheUsersCopyWhileTheRemoteIsAway(t *testing.T) {
	t.Parallel()
	f := newRemoteFixture(t, "")
	f.user("git update-ref -d refs/crux/remote/main; mv .git/origin .git/away; git commit -qm Unpushed --allow-empty")
	must(0, f.RefreshBase(t.Context(), origin, f.work.Base))
	f.want(must(f.BaseTip(t.Context(), f.work.Base)), f.user("git rev-parse main^"))
}
