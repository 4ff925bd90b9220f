package forgetest

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crux/internal/task/forge"
	"crux/internal/task/forge/gitea"
)

// giteaRepo is a repository of an organisation on the shared Gitea. User is a collaborator on it.
type giteaRepo struct {
	t           testing.TB
	server      *giteaServer
	owner, name string
	// edited is when an issue was last edited.
	edited time.Time
}

var giteaRepos atomic.Int32

// NewGitea returns a repository on a real Gitea, which the tests of a process share, and which ends with
// that process. If Gitea is not installed it skips the test, or fails it under CI=true.
func NewGitea(t testing.TB) Repo {
	t.Helper()
	server, err := sharedGitea()
	if errors.Is(err, errNoGitea) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	r := &giteaRepo{t: t, server: server, owner: giteaOwner, name: fmt.Sprint("shop", giteaRepos.Add(1))}
	r.must(server.call(giteaAdmin, "POST", "/orgs/"+giteaOwner+"/repos", fields{"name": r.name, "default_branch": "main"}, nil))
	r.call(giteaAdmin, "PUT", "/collaborators/"+User, fields{"permission": "write"}, nil)
	// This hook only guards refs/pull, and would start the whole program for each branch of each push.
	r.must(os.RemoveAll(filepath.Join(server.dir, "repositories", giteaOwner, r.name+".git", "hooks", "update")))
	return r
}

func (r *giteaRepo) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v\nGitea's log:\n%s", err, r.server.log())
	}
}

// try makes a request for a path under the repository's.
func (r *giteaRepo) try(who, method, path string, body, result any) error {
	return r.server.call(who, method, "/repos/"+r.owner+"/"+r.name+path, body, result)
}

func (r *giteaRepo) call(who, method, path string, body, result any) {
	r.t.Helper()
	r.must(r.try(who, method, path, body, result))
}

func (r *giteaRepo) Kind() string { return "gitea" }

func (r *giteaRepo) Repository() forge.Repository {
	return forge.Repository{URL: r.server.url, Owner: r.owner, Name: r.name}
}

func (r *giteaRepo) Token(who string) string { return r.server.tokens[who] }

func (r *giteaRepo) CloneURL(who string) string {
	address := fmt.Sprintf("%s/%s/%s.git", r.server.url, r.owner, r.name)
	if who == "" {
		return address
	}
	return strings.Replace(address, "://", "://"+who+":"+r.Token(who)+"@", 1)
}

func (r *giteaRepo) Client() forge.Forge {
	return gitea.New(r.Repository(), r.Token(User), forge.NewHTTPClient())
}

// giteaPull is read apart from the client, so that a test can check the client against it.
type giteaPull struct {
	Number             int
	Title, Body, State string
	URL                string `json:"html_url"`
	MergeCommit        string `json:"merge_commit_sha"`
	Merged, Mergeable  bool
	Head, Base         struct{ Label, Sha string }
}

func (r *giteaRepo) PullRequests() []forge.PullRequest {
	r.t.Helper()
	var all []forge.PullRequest
	for page := 1; ; page++ {
		var pulls []giteaPull
		r.call(Colleague, "GET", fmt.Sprintf("/pulls?state=all&limit=%d&page=%d", giteaPageSize, page), nil, &pulls)
		for _, p := range pulls {
			state := forge.State(p.State)
			if p.Merged {
				state = forge.Merged
			}
			all = append(all, forge.PullRequest{
				Draft:  forge.Draft{Title: p.Title, Body: p.Body, Base: p.Base.Label},
				Number: p.Number, URL: p.URL, State: state, Branch: p.Head.Label,
				Head: p.Head.Sha, MergeCommit: p.MergeCommit, MayConflict: state == forge.Open && !p.Mergeable,
			})
		}
		if len(pulls) < giteaPageSize {
			slices.SortFunc(all, func(a, b forge.PullRequest) int { return a.Number - b.Number })
			return all
		}
	}
}

func (r *giteaRepo) OpenFromFork(branch, base string) int {
	r.t.Helper()
	r.call(Stranger, "POST", "/forks", fields{}, nil)
	var pull giteaPull
	r.call(Stranger, "POST", "/pulls", fields{"head": Stranger + ":" + branch, "base": base, "title": "From a fork"}, &pull)
	return pull.Number
}

func (r *giteaRepo) Merge(number int, style MergeStyle, deleteBranch bool) {
	r.t.Helper()
	path := fmt.Sprintf("/pulls/%d", number)
	// Gitea refuses while it checks for conflicts, which it does again after each push to either branch.
	r.must(poll(func() error {
		err := r.try(Colleague, "POST", path+"/merge", fields{"Do": style, "delete_branch_after_merge": deleteBranch}, nil)
		if err != nil && !strings.Contains(err.Error(), "try again later") {
			r.must(err)
		}
		return err
	}))
}

func (r *giteaRepo) Close(number int) {
	r.t.Helper()
	r.call(Colleague, "PATCH", fmt.Sprintf("/issues/%d", number), fields{"state": "closed"}, nil)
}

func (r *giteaRepo) Comment(who string, number int, body string) {
	r.t.Helper()
	r.call(who, "POST", fmt.Sprintf("/issues/%d/comments", number), fields{"body": body}, nil)
}

func (r *giteaRepo) Review(who string, number int, review Review) {
	r.t.Helper()
	events := map[string]string{"APPROVE": "APPROVED", "REQUEST_CHANGES": "REQUEST_CHANGES", "COMMENT": "COMMENT", "": "PENDING"}
	var lines []fields
	for _, line := range review.Lines {
		lines = append(lines, fields{"path": line.Path, "new_position": line.Line, "body": line.Body})
	}
	r.call(who, "POST", fmt.Sprintf("/pulls/%d/reviews", number), fields{"event": events[review.Verdict], "body": review.Body, "comments": lines}, nil)
}

func (r *giteaRepo) SetStatus(commit, name, state, summary string) {
	r.t.Helper()
	r.call(Colleague, "POST", "/statuses/"+commit, fields{"context": name, "state": state, "description": summary}, nil)
}

func (r *giteaRepo) Protect(pattern string) {
	r.t.Helper()
	r.call(giteaAdmin, "POST", "/branch_protections", fields{"rule_name": pattern}, nil)
}

func (r *giteaRepo) OpenIssue(who, title, body string) int {
	r.t.Helper()
	var issue struct{ Number int }
	r.call(who, "POST", "/issues", fields{"title": title, "body": body}, &issue)
	return issue.Number
}

// OpenFromTemplate sends what the page of a template does, since the API drops a reader's labels.
func (r *giteaRepo) OpenFromTemplate(who, title, body, label string) int {
	r.t.Helper()
	form := url.Values{"title": {title}, "content": {body}, "label_ids": {fmt.Sprint(r.labelID(label))}}
	r.must(r.server.submit(who, "/"+r.owner+"/"+r.name+"/issues/new", form))
	var newest []struct{ Number int }
	r.call(who, "GET", "/issues?limit=1", nil, &newest)
	return newest[0].Number
}

func (r *giteaRepo) EditIssue(who string, number int, title, body string) {
	r.t.Helper()
	r.call(who, "PATCH", fmt.Sprintf("/issues/%d", number), fields{"title": title, "body": body}, nil)
	r.edited = time.Now()
}

func (r *giteaRepo) Label(number int, label string) {
	r.t.Helper()
	// Gitea's times are whole seconds, and a label in the second of an edit cannot vouch for it.
	time.Sleep(time.Until(r.edited.Truncate(time.Second).Add(time.Second)))
	id := r.labelID(label)
	path := fmt.Sprintf("/issues/%d/labels", number)
	r.call(Colleague, "DELETE", fmt.Sprint(path, "/", id), nil, nil)
	r.call(Colleague, "POST", path, fields{"labels": []int{id}}, nil)
}

// labelID makes the label if the repository lacks it.
func (r *giteaRepo) labelID(name string) int {
	r.t.Helper()
	var label struct{ ID int }
	if r.try(Colleague, "GET", "/labels/"+url.PathEscape(name), nil, &label) != nil {
		r.call(Colleague, "POST", "/labels", fields{"name": name, "color": "#00aabb"}, &label)
	}
	return label.ID
}

func (r *giteaRepo) IsOpen(number int) bool {
	r.t.Helper()
	var issue struct{ State string }
	r.call(Colleague, "GET", fmt.Sprintf("/issues/%d", number), nil, &issue)
	return issue.State == "open"
}
