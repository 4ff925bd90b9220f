package worktree

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestChangesThatFailTogetherDoNotLand(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.setGate("test ! -e report && touch report && ! { test -e one && test -e two; }")
	f.doTask("one", "touch one")
	f.doTask("two", "touch two")
	early := f.candidate("two")
	two := f.check("two").Change
	f.land("one")
	if err := f.Land(t.Context(), "main", early, "crux/dev/two", two.Head); !errors.Is(err, ErrMoved) {
		t.Errorf("got %v from a base that has moved", err)
	}
	late := must(f.MakeCandidate(t.Context(), f.task("two"), two, "", f.work))
	if !late.NeedsGates || must(f.RunGates(t.Context(), f.task("two"), late.Commit, f.work)).Failure == nil {
		t.Errorf("%+v is fit to land", late)
	}
	f.land("one")
	f.want(f.user("git log --format=%s"), "Merge it first")
}

func TestAConflictGoesBackAsMarkers(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "printf '\\0' >image; echo c >c; git add .; git commit --amend -qm first")
	f.doTask("t", `echo theirs >a; rm b; printf '\0a' >image; mkdir d; touch d/e; echo more >>c`)
	f.user(`echo ours >a; echo ours >b; printf '\0b' >image; touch d; git mv c moved; git add .; git commit -qm ours`)
	conflicts := must(f.MakeCandidate(t.Context(), f.task("t"), f.check("t").Change, "", f.work)).Conflicts
	f.work.Setup = "! grep '<<<' a"
	f.want(f.begin("t", true), strings.Join(conflicts, " "))
	if len(conflicts) != 4 || conflicts[0] != "a" {
		t.Errorf("the conflicts are %q", conflicts)
	}
	f.want(f.begin("t", true), "a")
	f.agent("git merge --abort || :")
	f.commitTask("t")
	f.want(strings.Join(f.describe("t").Conflicts, " "), "a")
	yielded := must(f.DroppedInConflicts(t.Context(), f.doTask("t", "echo both >a; rm d; mkdir d; touch d/e").Change, conflicts))
	f.want(leftOutOf(CommitResult{LeftOut: yielded}), "b: the task's side of a conflict!, image: the task's side of a conflict!")
	f.land("t")
	f.want(f.user("cat a b moved; ls d; git log --format=%s"), "both ours c more e Merge it ours first")
}

func TestWhatTheUserTakesOutOfTheBaseStaysOut(t *testing.T) {
	const cleanUp, commit = "git reset -q --hard HEAD^", "echo 1 >one; git add .; git commit -qm one; "
	const other = "; echo 2 >two; git add .; git commit -qm two"
	for name, c := range map[string]struct{ user, agent, later, want string }{
		"a reset":                 {cleanUp, "echo 1 >one", "", "a b one"},
		"a reset and a commit":    {cleanUp + other, commit, "", "a b one two"},
		"an amendment":            {"git mv prod.cfg two; git commit -q --amend -m two", commit, "", "a b one two"},
		"that the agent merges":   {cleanUp + other, commit + "git merge -q --no-edit main", "", "a b one two"},
		"that it rebases on":      {cleanUp + other, commit + "git rebase -q main", "", "a b one two"},
		"that it resets to":       {cleanUp + other, "git reset -q --hard main; echo 1 >one", "", "a b one two"},
		"after the agent's merge": {"true" + other, commit + "git merge -q --no-edit main", cleanUp, "a b one prod.cfg"},
		"an agent that goes back": {"true", "git reset -q --hard HEAD^; echo 1 >one", "", "a b one prod.cfg"},
		"the task's own on trial": {"true", commit, "git merge -q crux/dev/t; " + cleanUp, "a b one prod.cfg"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "echo key >prod.cfg; git add .; git commit -qm oops")
			f.begin("t", false)
			f.user(c.user)
			f.agent(c.agent)
			f.user(c.later)
			f.commitTask("t")
			tree := must(f.Apply(t.Context(), f.describe("t").Change, f.user("git rev-parse main"))).Tree
			f.want(f.user("git ls-tree --name-only "+tree), ".gitignore "+c.want)
			f.begin("t", true)
			f.want(f.changed("t"), "one")
			if message := must(f.AgentCommitMessage(t.Context(), f.describe("t").Change, "main", "")); message != "one" && message != "" {
				t.Errorf("the agent's message is %q", message)
			}
			f.land("t")
			f.want(f.user("ls"), c.want)
		})
	}
}

func TestAnAgentsCommitIsTakenOffTheBase(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "git switch -qc elsewhere")
	first := f.user("git rev-parse main")
	f.begin("t", false)
	f.agent("git switch -q main; echo 1 >one; git add .; git commit -qm one; git commit -q --amend -m uno")
	f.want(fmt.Sprint(len(must(f.GuardBase(t.Context(), "main")))), "1")
	f.agent("echo 2 >two; git add .; git commit -qm two; git switch -q main; echo 3 >three; git add .; git commit -qm three; git switch -q crux/dev/t; echo 4 >four")

	ctx, cancel := context.WithCancel(t.Context())
	f.WatchBase(ctx, func() []string { return []string{"other", "main"} }, func(string) { cancel() })
	f.want(f.user("git rev-parse main"), first)
	f.commitTask("t")
	f.want(f.changed("t"), "four one three")

	// A person's commit stays on the base, and so does an agent's that looks the same.
	f.user("git switch -q main; touch mine; git add .; git commit -qm mine; git switch -q elsewhere")
	f.begin("u", false)
	own := f.agent("touch five; git add .; git commit -qm five; git push -q . HEAD:main; git rev-parse HEAD")
	f.want(strings.Join(must(f.GuardBase(t.Context(), "main")), ""), "")
	f.want(strings.Join(f.commitTask("u").OnBase, " "), own)
}

func TestACommitIsSignedAsTheUsersWouldBe(t *testing.T) {
	t.Parallel()
	requireProgram(t, "ssh-keygen")
	f := newFixture(t, `ssh-keygen -q -t ed25519 -N '' -f .git/hidden; echo "p $(cat .git/hidden.pub)" >.git/signers
		for s in commit.gpgSign=yes gpg.format=ssh "user.signingKey=$PWD/.git/key" "gpg.ssh.allowedSignersFile=$PWD/.git/signers"; do
			git config "${s%%=*}" "${s#*=}"
		done`)
	f.doTask("t", "touch one")
	_, err := f.Sign(t.Context(), "main", f.check("t").Head)
	if _, ok := errors.AsType[SignError](err); !ok {
		t.Fatalf("without the key: %v", err)
	}
	f.user("mv .git/hidden .git/key")
	f.land("t")
	f.want(f.user("git log -1 --format='%G? %B'"), "G Merge it Crux-Task: t")
}

func TestLandTouchesNothingOfTheUsers(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	head := f.doTask("t", "echo new >a; mkdir dir; touch dir/new cache; git add -f cache").Head
	commit := f.candidate("t")
	for script, words := range map[string]string{
		"echo mine >a":                    "in the way: a;",
		"rm a":                            "in the way: a;",
		"echo mine >dir":                  "in the way: dir;",
		"echo mine >cache":                "in the way: cache;",
		"mkdir cache; echo mine >cache/x": "cache",
		"git bisect start":                "bisect is in progress",
		"GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD": "rebase is in progress",
	} {
		f.user(script)
		const look = "git status --porcelain --ignored; grep -rs mine a dir cache || :"
		before := f.user(look)
		err := f.Land(t.Context(), "main", commit, "crux/dev/t", head)
		if way := new(*BlockedError); !errors.As(err, way) {
			t.Fatalf("%s: got %v", script, err)
		}
		f.wantError(err, words)
		f.want(f.user(look), before)
		f.user("git rebase --abort || git bisect reset; rm -rf dir cache; git reset -q --hard")
	}
	f.user("echo staged >b; git add b; echo mine >b")
	f.land("t")
	f.want(f.user("cat a b; git show :b"), "new mine staged")

	f.user("git checkout -qb other")
	f.doTask("u", "echo 1 >one")
	f.land("u")
	f.want(f.user("test ! -e one; git show main:one"), "1")
}

func TestWithoutMarkersTheBasesVersionStays(t *testing.T) {
	for name, c := range map[string]struct{ agent, user, want string }{
		"a file meets a folder": {"echo task >k", "mkdir k; echo base >k/u", "k"},
		"a folder meets a file": {"mkdir k; echo task >k/u", "echo base >k", "k"},
		"a link meets a file":   {"rm a; ln -s b a", "echo base >a", "a"},
		"a file meets a link":   {"echo task >a", "rm a; ln -s b a", "a"},
		"a deleted file":        {"echo task >>a", "rm a", "a"},
		"a changed file":        {"rm a", "echo base >>a", "a"},
		"a file that is binary": {"echo task >a", "echo base >a; echo 'a binary' >.gitattributes", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "")
			f.doTask("t", c.agent+"; touch one")
			f.user(c.user + "; git add -A; git commit -qm base")
			begun := must(f.Begin(t.Context(), f.task("t"), UpdateBranch, f.work))
			f.starts["t"] = begun.Start
			f.want(fmt.Sprint(begun.Conflicts, begun.WithMarkers), "["+c.want+"] []")
			f.want(f.changed("t"), "one")
		})
	}
}

func TestAConflictInALargeFileLeavesItWhole(t *testing.T) {
	t.Parallel()
	requireProgram(t, "git-lfs")
	f := newFixture(t, "git lfs install --local; git lfs track '*.png'; echo old >logo.png; git add .; git commit -qm logo")
	f.doTask("t", "echo task >logo.png; touch one")
	f.user("echo base >logo.png; git commit -qam base")
	f.want(f.begin("t", true), "logo.png")
	f.want(f.agent("cat logo.png"), "base")

	f.begin("u", false)
	f.user("echo later >logo.png; git commit -qam later")
	f.doTask("u", "echo task >logo.png; git commit -qam task; git merge -q main || :")
	f.want(strings.Join(f.describe("u").Conflicts, " "), "logo.png")
}

func TestLandDeletesNothingInASubmodule(t *testing.T) {
	for _, script := range []string{"ln -s ../a deps/lib", "rm -rf deps; touch deps"} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "git clone -q . cache; git -c protocol.file.allow=always submodule -q add ./cache deps/lib; git commit -qm lib; echo mine >deps/lib/a")
			head := f.doTask("t", "git rm -q deps/lib; mkdir -p deps; "+script).Head
			f.wantError(f.Land(t.Context(), "main", f.candidate("t"), "crux/dev/t", head), "the submodule deps/lib")
			f.want(f.user("cat deps/lib/a; git submodule -q deinit -f deps/lib"), "mine")
			f.land("t")
		})
	}
}
