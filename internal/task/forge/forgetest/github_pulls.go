package forgetest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"crux/internal/task/forge"
)

// ghPull is what a pull request has beyond an issue.
type ghPull struct {
	branch, base     string
	head, baseCommit string
	mergeCommit      string
	// fromFork is true if branch is in a fork of Stranger's, and so does not move.
	fromFork bool
	// GitHub starts a trial merge when it is first asked after a push, and so cannot yet answer.
	asked   bool
	trial   *string
	reviews []*ghReview
}

// PullRequests implements Repo.
func (g *GitHub) PullRequests() []forge.PullRequest {
	defer g.lock()()
	var all []forge.PullRequest
	for _, issue := range g.issues {
		pull := issue.pull
		if pull == nil {
			continue
		}
		state := forge.State(issue.state())
		if pull.mergeCommit != "" {
			state = forge.Merged
		}
		all = append(all, forge.PullRequest{
			Draft:       forge.Draft{Title: issue.title, Body: issue.body, Base: pull.base},
			Number:      issue.number,
			URL:         g.issuePage(issue),
			State:       state,
			Branch:      pull.branch,
			Head:        pull.head,
			MergeCommit: pull.mergeCommit,
			MayConflict: issue.isOpen() && g.trialMerge(pull) == "",
		})
	}
	return all
}

// OpenFromFork implements Repo.
func (g *GitHub) OpenFromFork(branch, base string) int {
	defer g.lock()()
	issue := g.open(Stranger, "From a fork", "")
	issue.pull = &ghPull{branch: branch, base: base, head: g.branches[branch], baseCommit: g.branches[base], fromFork: true}
	return issue.number
}

// owner returns whose repository the branch is in.
func (pull *ghPull) owner() string {
	if pull.fromFork {
		return Stranger
	}
	return ghOwner
}

// followsBranch reports whether it is an open pull request from a branch of the repository.
func (issue *ghIssue) followsBranch() bool {
	return issue.pull != nil && !issue.pull.fromFork && issue.isOpen()
}

func (g *GitHub) mustPull(number int) *ghIssue {
	g.t.Helper()
	issue := g.mustIssue(number)
	if issue.pull == nil {
		g.t.Fatalf("#%d is not a pull request", number)
	}
	return issue
}

func (g *GitHub) withPull(handler func(ghCall, *ghIssue) (int, any)) ghHandler {
	return g.withIssue(func(call ghCall, issue *ghIssue) (int, any) {
		if issue.pull == nil {
			return ghNotFound()
		}
		return handler(call, issue)
	})
}

func (g *GitHub) listPulls(call ghCall) (int, any) {
	query := call.URL.Query()
	// GitHub ignores a head with no owner before it.
	owner, branch, filtered := strings.Cut(query.Get("head"), ":")
	var items []ghObject
	for _, issue := range g.listed(call) {
		if issue.pull != nil && (!filtered || owner == issue.pull.owner() && branch == issue.pull.branch) {
			items = append(items, g.listedPullJSON(issue))
		}
	}
	return http.StatusOK, ghPage(call, items)
}

func (g *GitHub) getPull(_ ghCall, issue *ghIssue) (int, any) {
	if issue.pull.asked && issue.isOpen() {
		g.trialMerge(issue.pull)
	}
	answer := g.pullJSON(issue)
	issue.pull.asked = true
	return http.StatusOK, answer
}

func (g *GitHub) createPull(call ghCall) (int, any) {
	var in struct{ Title, Body, Head, Base string }
	if err := json.NewDecoder(call.Body).Decode(&in); err != nil {
		return ghRefusal(http.StatusBadRequest, "Problems parsing JSON")
	}
	if !g.mayPush(call.who) {
		return ghRefusal(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	branch := strings.TrimPrefix(in.Head, ghOwner+":")
	if g.branches[branch] == "" {
		return ghInvalid("head", "")
	}
	if status, refusal := g.checkBase(branch, in.Base); refusal != nil {
		return status, refusal
	}
	if status, refusal := ghCheckText(in.Title, in.Body); refusal != nil {
		return status, refusal
	}
	issue := g.open(call.who, in.Title, in.Body)
	issue.pull = &ghPull{branch: branch, base: in.Base}
	g.follow(issue)
	return http.StatusCreated, g.pullJSON(issue)
}

func (g *GitHub) updatePull(call ghCall, issue *ghIssue) (int, any) {
	pull := issue.pull
	// What the request leaves out stays.
	in := struct{ Title, Body, Base, State string }{issue.title, issue.body, pull.base, issue.state()}
	if err := json.NewDecoder(call.Body).Decode(&in); err != nil {
		return ghRefusal(http.StatusBadRequest, "Problems parsing JSON")
	}
	if !g.mayPush(call.who) {
		return ghRefusal(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	if in.Base != pull.base {
		if !issue.isOpen() {
			return ghInvalid("base", "Cannot change the base branch of a closed pull request.")
		}
		if status, refusal := g.checkBase(pull.branch, in.Base); refusal != nil {
			return status, refusal
		}
	}
	if status, refusal := ghCheckText(in.Title, in.Body); refusal != nil {
		return status, refusal
	}
	g.edit(issue, call.who, in.Title, in.Body)
	pull.base = in.Base
	if issue.followsBranch() {
		g.follow(issue)
	}
	if issue.isOpen() && in.State == "closed" {
		issue.closed = g.tick()
	}
	return http.StatusOK, g.pullJSON(issue)
}

// checkBase returns the refusal, if any, of a pull request between two branches. One branch may have
// several that are open, into different bases.
func (g *GitHub) checkBase(branch, base string) (int, any) {
	switch {
	case g.branches[base] == "":
		return ghInvalid("base", "")
	case slices.ContainsFunc(g.issues, func(other *ghIssue) bool {
		return other.followsBranch() && other.pull.branch == branch && other.pull.base == base
	}):
		return ghInvalid("head", "A pull request already exists for "+ghOwner+":"+branch+".")
	case g.contains(g.branches[base], g.branches[branch]):
		return ghInvalid("head", "No commits between "+base+" and "+branch)
	}
	return 0, nil
}

func ghCheckText(title, body string) (int, any) {
	switch {
	case strings.TrimSpace(title) == "":
		return ghInvalid("title", "")
	case utf8.RuneCountInString(title) > 256:
		return ghInvalid("title", "title is too long (maximum is 256 characters)")
	case utf8.RuneCountInString(body) > 65536:
		return ghInvalid("body", "body is too long (maximum is 65536 characters)")
	}
	return 0, nil
}

// trialCommit returns the trial merge that the API shows, and whether it shows its result yet.
func (issue *ghIssue) trialCommit() (commit string, shown bool) {
	if !issue.isOpen() || !issue.pull.asked || issue.pull.trial == nil {
		return "", false
	}
	return *issue.pull.trial, true
}

func (g *GitHub) listedPullJSON(issue *ghIssue) ghObject {
	pull := issue.pull
	address := g.apiURL("/pulls/%d", issue.number)
	side := func(owner, branch, commit string) ghObject {
		return ghObject{"label": owner + ":" + branch, "ref": branch, "sha": commit, "repo": g.repositoryJSON(owner), "user": g.userJSON(owner)}
	}
	trial, _ := issue.trialCommit()
	answer := ghWith(g.sharedJSON(issue),
		ghObject{"url": address, "head": side(pull.owner(), pull.branch, pull.head), "base": side(ghOwner, pull.base, pull.baseCommit)},
		ghObject{"merge_commit_sha": ghOrNull(cmp.Or(pull.mergeCommit, trial)), "merged_at": nil, "auto_merge": nil},
		ghURLs(address, "comments commits diff issue patch review_comment review_comments statuses"),
		ghLinks(address, "comments commits html issue review_comment review_comments self statuses"))
	if pull.mergeCommit != "" {
		answer["merged_at"] = issue.closed
	}
	return answer
}

func (g *GitHub) pullJSON(issue *ghIssue) ghObject {
	answer := ghWith(g.listedPullJSON(issue),
		ghObject{"merged": issue.pull.mergeCommit != "", "mergeable": nil, "mergeable_state": "unknown", "merged_by": nil},
		ghObject{"maintainer_can_modify": false, "comments": len(issue.comments), "review_comments": len(issue.pull.lineComments())},
		ghAll(1, "additions changed_files commits deletions"))
	if trial, shown := issue.trialCommit(); shown {
		answer["mergeable"] = trial != ""
		answer["mergeable_state"] = map[bool]string{true: "clean", false: "dirty"}[trial != ""]
	}
	return answer
}

func (g *GitHub) issuePage(issue *ghIssue) string {
	if issue.pull != nil {
		return g.pageURL("/pull/%d", issue.number)
	}
	return g.pageURL("/issues/%d", issue.number)
}
