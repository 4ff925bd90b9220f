package forgetest

import (
	"fmt"
	"strings"

	"crux/internal/task/forge"
)

func isMergeable(pull forge.PullRequest) bool { return !pull.MayConflict }

// from returns the states of the pull requests from a branch, by their numbers.
func (f *fixture) from(branch string) map[int]forge.State {
	f.Helper()
	pulls, err := f.client.PullRequestsFrom(f.Context(), branch)
	f.must(err)
	states := map[int]forge.State{}
	for _, pull := range pulls {
		states[pull.Number] = pull.State
	}
	f.equal("pull requests, with any repeats", len(pulls), len(states))
	return states
}

func testLifeOfAPullRequest(f *fixture) {
	const name, parent = "crux/dana/t1-größe+#1", "crux/dana/t1"
	local := f.push(branch{name, "a.txt", "a\n"}, branch{parent, "b.txt", "b\n"})
	f.equal("before it is opened", f.from(name), map[int]forge.State{})

	draft := forge.Draft{Title: `Add "größe" & <size>`, Body: "One.\n\n- [x] Two", Base: parent}
	created, err := f.client.Create(f.Context(), name, draft)
	f.must(err)
	number := created.Number
	want := forge.PullRequest{Draft: draft, Number: number, URL: created.URL, State: forge.Open, Branch: name, Head: local.commit(name)}
	created.MayConflict = false // not known yet
	f.equal("created", created, want)
	f.equal("read", f.await(number, isMergeable), want)
	if here := f.repo.Repository(); !strings.HasPrefix(want.URL, here.URL+"/"+here.Owner+"/"+here.Name+"/pull") {
		f.Errorf("its page is %s", want.URL)
	}

	_, err = f.client.Create(f.Context(), name, draft)
	f.refusal("a second Create", err, true)
	_, err = f.client.Create(f.Context(), "crux/never-pushed", draft)
	f.refusal("Create from no branch", err, true)
	f.equal("all pull requests", f.repo.PullRequests(), []forge.PullRequest{want})
	f.equal("from its branch", f.from(name), map[int]forge.State{number: forge.Open})
	f.equal("from its base, whose name begins its own", f.from(parent), map[int]forge.State{})

	want.Draft = forge.Draft{Title: "Add a size", Base: "main"}
	for range 2 {
		edited, err := f.client.Edit(f.Context(), number, want.Draft)
		f.must(err)
		f.equal("edited", edited.Draft, want.Draft)
	}
	f.equal("read after the edit", f.await(number, isMergeable), want)

	// A crash may make crux repeat it.
	for range 2 {
		f.must(f.client.Close(f.Context(), number))
	}
	closed, err := f.client.PullRequest(f.Context(), number)
	f.must(err)
	want.State = forge.Closed
	closed.MayConflict = false // it means nothing now
	f.equal("closed", closed, want)
	second := f.create(name)
	f.equal("opened anew", f.from(name), map[int]forge.State{number: forge.Closed, second.Number: forge.Open})

	_, err = f.client.PullRequest(f.Context(), 999)
	f.refusal("a number that is not there", err, true)
}

func testMerges(f *fixture) {
	styles := []MergeStyle{MergeCommit, Squash, Rebase}
	var branches []branch
	for _, style := range styles {
		branches = append(branches, branch{"crux/" + string(style), string(style) + ".txt", "text\n"})
	}
	local := f.push(branches...)
	for i, style := range styles {
		name := branches[i].name
		number := f.create(name).Number
		f.repo.Merge(number, style, style == Squash)
		pull, err := f.client.PullRequest(f.Context(), number)
		f.must(err)
		f.equal(name+": state", pull.State, forge.Merged)
		f.equal(name+": head", pull.Head, local.commit(name))
		f.equal(name+": merge commit", pull.MergeCommit, local.remoteCommit("main"))
		pulls, err := f.client.PullRequestsFrom(f.Context(), name)
		f.must(err)
		if len(pulls) != 1 || pulls[0].State != forge.Merged || pulls[0].MergeCommit != pull.MergeCommit || pulls[0].Head != pull.Head {
			f.Errorf("from %s: got %+v, want %+v", name, pulls, pull)
		}
	}
	f.equal("the deleted branch", local.remoteCommit("crux/squash"), "")
}

func testConflictsAndForks(f *fixture) {
	local := f.push(branch{"crux/t1", "README", "Ours.\n"}, branch{"theirs", "README", "Theirs.\n"})
	f.repo.OpenFromFork("crux/t1", "main")
	f.equal("with only a fork's", f.from("crux/t1"), map[int]forge.State{})
	number := f.create("crux/t1").Number
	f.equal("beside a fork's", f.from("crux/t1"), map[int]forge.State{number: forge.Open})
	open, err := f.client.OpenPullRequests(f.Context())
	f.must(err)
	f.equal("the open ones", len(open) == 1 && open[0].Number == number, true)

	f.await(number, isMergeable)
	local.git("", "push", "-q", f.repo.CloneURL(Colleague), "theirs:main")
	f.await(number, func(pull forge.PullRequest) bool { return pull.MayConflict })

	local.git("", "push", "-qf", f.repo.CloneURL(Colleague), "theirs:crux/t1")
	f.await(number, func(pull forge.PullRequest) bool { return pull.Head == local.commit("theirs") })
}

// Whichever way the forge sorts them, one of these is not on the first page.
func testPagesOfPullRequests(f *fixture) {
	var branches []branch
	for i := range f.subject.PageSize + 1 {
		branches = append(branches, branch{fmt.Sprint("crux/t", i), "a.txt", "a\n"})
	}
	f.push(branches...)
	var numbers []int
	for _, b := range branches {
		numbers = append(numbers, f.create(b.name).Number)
	}
	check := func(state forge.State) {
		for _, i := range []int{0, len(branches) - 1} {
			f.equal(branches[i].name, f.from(branches[i].name), map[int]forge.State{numbers[i]: state})
		}
	}
	check(forge.Open)
	for _, number := range numbers {
		f.repo.Close(number)
	}
	check(forge.Closed)
}

// failed returns a commit's failed checks, by their names.
func (f *fixture) failed(commit string) map[string]forge.Check {
	f.Helper()
	checks, err := f.client.FailedChecks(f.Context(), commit)
	f.must(err)
	byName := map[string]forge.Check{}
	for _, check := range checks {
		byName[check.Name] = check
	}
	f.equal("checks, with any repeats", len(checks), len(byName))
	return byName
}

func testChecks(f *fixture) {
	local := f.push(branch{"crux/t1", "a.txt", "a\n"})
	commit, other := local.commit("crux/t1"), local.commit("main")
	f.equal("with no CI", len(f.failed(commit)), 0)

	f.repo.SetStatus(commit, "test", "failure", "2 tests failed")
	f.repo.SetStatus(other, "test", "failure", "elsewhere")
	for i := range f.subject.PageSize {
		f.repo.SetStatus(commit, fmt.Sprint("passing-", i), "success", "")
	}
	f.repo.SetStatus(commit, "slow", "pending", "")
	f.repo.SetStatus(commit, "mended", "failure", "")
	f.repo.SetStatus(commit, "mended", "success", "")
	f.repo.SetStatus(commit, "build", "success", "")
	f.repo.SetStatus(commit, "build", "error", "no disk")
	failed := f.failed(commit)
	if len(failed) != 2 || failed["test"].Summary != "2 tests failed" || failed["build"].Summary != "no disk" {
		f.Fatalf("got %+v", failed)
	}
	f.equal("asked again", f.failed(commit), failed)
	log, err := f.client.Log(f.Context(), failed["test"])
	f.must(err)
	f.equal("the log of a status", log, "")

	f.repo.SetStatus(commit, "test", "pending", "")
	f.equal("during a rerun", f.failed(commit), map[string]forge.Check{"build": failed["build"]})
	f.repo.SetStatus(commit, "test", "failure", "2 tests failed")
	ids := map[string]bool{"": true}
	for _, check := range []forge.Check{failed["test"], failed["build"], f.failed(commit)["test"], f.failed(other)["test"]} {
		if ids[check.ID] {
			f.Errorf("%+v has no id of its own", check)
		}
		ids[check.ID] = true
	}
}
