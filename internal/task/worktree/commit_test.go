package worktree

import (
	"strings"
	"testing"
)

func TestOnlyTheAgentsWorkIsCommitted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "echo secret >.env; echo mine >a")
	f.work.Copy = []string{".env", "a"}
	f.work.Setup = "echo made >made; echo set >>b"
	f.setGate("echo x >report; echo x >>new; rm a; touch cache; seq 100000; exit 3")
	result := f.doTask("t", `mkdir .gemini; echo Added by crux >.gemini/settings.json; echo 1 >new; git add -A; git commit -qm all`)
	f.want(f.changed("t")+leftOutOf(result), "new")
	f.want(f.user("git log --all --format=%s -- .env"), "")
	f.want(must(f.AgentCommitMessage(t.Context(), result.Change, "main", "")), "all")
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

func TestWhatTheAgentPullsIsNotItsOwn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `git clone -q . cache; cd cache; touch theirs; git add .; git commit -qm theirs; cd ..
		git remote add origin "$PWD/cache"; git fetch -q; git branch -qu origin/main; git config user.name Ann`)
	result := f.doTask("t", "git pull -q --rebase origin main; touch one; git add .; git commit -qm one; git config user.name Bot")
	f.want(must(f.AgentCommitMessage(t.Context(), result.Change, "main", "")), "one")
	f.land("t")
	f.want(f.user("ls; git log -1 --format=%an"), "a b cache one Ann")
}

func TestWhatComesAfterATaskHasPassedIsNotItsOwn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.begin("t", false)
	f.agent("echo 1 >one")
	preview := must(f.Diff(t.Context(), must(f.Preview(t.Context(), f.task("t"), "main"))))
	f.want(f.agent("git status --porcelain"), "?? one")
	must(f.CommitWork(t.Context(), f.task("t"), true, f.work))
	f.want(f.describe("t").Tree, preview.Tree)
	f.agent("echo 2 >committed; git add .; git commit -qm later; echo 3 >lying")
	f.want(must(f.Diff(t.Context(), must(f.Preview(t.Context(), f.task("t"), "main")))).Tree, preview.Tree)
	f.begin("u", false)
	f.want(f.changed("t"), "one")
	f.want(f.user("git show crux/dev/saved-1:committed crux/dev/saved-1:lying"), "2 3")
}
