package worktree

import (
	"strings"
	"testing"
)

func TestMarkersCountWhateverWroteThem(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `printf '<<<<<<< HEAD\n=======\n>>>>>>> x\n' >manual; seq 30 >>manual; echo '*.lock -diff' >.gitattributes; git add .; git commit -qm manual`)
	f.doTask("t", `echo one >a; git stash -q; echo two >a; git commit -qam two; git stash pop || :
		printf '<<<<<<< ours\r\n1\r\n=======\r\n2\r\n>>>>>>> theirs\r\n' | tee deps.lock fixture
		git mv manual guide; echo more >>guide; printf 'Title\n=======\n' >b`)
	f.want(strings.Join(f.describe("t").Conflicts, " "), "a deps.lock fixture")
	f.doTask("t", "echo both >a; rm deps.lock; echo 'fixture conflict-marker-size=32' >>.gitattributes")
	f.want(strings.Join(f.describe("t").Conflicts, " "), "")
}

func TestAMergeDriverFindsItsProgram(t *testing.T) {
	t.Parallel()
	f := newFixture(t, hook+`hook tools/merge 'sort -uo "$1" "$1" "$2"'; echo 'a merge=sorted' >.gitattributes; git add .; git commit -qm driver
		git config merge.sorted.driver './tools/merge %A "%B"'`)
	f.doTask("t", "echo c >>a")
	f.user("echo b >>a; git commit -qam b")
	f.land("t")
	f.want(f.user("cat a"), "a b c")
}

func TestALinkIntoAWorktreeIsFound(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.doTask("t", "ln -s $PWD/a own; ln -s "+f.top+" users; ln -s a relative; ln -s /dev/null system")
	f.want(strings.Join(f.describe("t").Links, " "), "own users")
}

func TestATaskThatStoredNoStartBringsOnlyItsOwn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `echo key >prod.cfg; git add .; git commit -qm oops
		git switch -qc crux/dev/t; mkdir dist; touch one .env dist/out; git add .; git commit -qm one; git switch -q main
		git rm -q prod.cfg; git commit -q --amend --allow-empty -m oops`)
	f.want(f.changed("t"), ".env dist/out one")
	f.want(must(f.AgentCommitMessage(t.Context(), f.describe("t").Change, "main", "")), "one")
	f.want(strings.Join(must(f.UnwantedFiles(t.Context(), f.describe("t").Change)), " "), ".env dist/")
}

func TestTheAgentsOwnMessagesMakeOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	message := func(result CommitResult, after string) string {
		return must(f.AgentCommitMessage(t.Context(), result.Change, "main", after))
	}
	f.want(message(f.doTask("t", "touch one"), ""), "")
	first := f.doTask("t", `git commit -q --allow-empty -m WIP; git commit -q --allow-empty -m 'Add one' -m 'Why.' -m 'Co-Authored-By: A <a@example.com>'; touch two`)
	f.want(message(first, ""), "Add one\n\nWhy.\n\nCo-Authored-By: A <a@example.com>")
	f.want(message(first, first.Head), message(first, ""))
	second := f.doTask("t", "git commit -q --allow-empty -m 'feat: two'")
	f.want(message(second, ""), "Add one\n\n* feat: two\n\nWhy.\n\nCo-Authored-By: A <a@example.com>")
	f.want(message(second, first.Head), "feat: two")
}
