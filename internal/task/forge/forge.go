// Package forge is what crux needs of a site that hosts a repository: its pull requests, what CI and
// reviewers say of them, and its issues.
//
// The packages below it implement Forge, in github and gitea, and choose one for a project, in access.
// forgetest has a server of each kind, and the tests that both must pass.
package forge

import "context"

// Forge is one repository on GitHub or Gitea. Each list is whole, whatever the site's paging. A method
// fails with an *Error, unless its context has ended. A Forge is safe for concurrent use.
type Forge interface {
	// PullRequest returns a pull request by its number.
	PullRequest(ctx context.Context, number int) (PullRequest, error)
	// PullRequestsFrom returns the pull requests from a branch of this repository, and not of a fork: all that
	// are open, and at least those that were closed or merged lately.
	PullRequestsFrom(ctx context.Context, branch string) ([]PullRequest, error)
	// OpenPullRequests returns the open pull requests from branches of this repository.
	OpenPullRequests(ctx context.Context) ([]PullRequest, error)
	// Create opens a pull request from a branch. It never repeats its request, which may have worked even if it fails.
	Create(ctx context.Context, branch string, draft Draft) (PullRequest, error)
	// Edit sets a pull request's title, body and base.
	Edit(ctx context.Context, number int, draft Draft) (PullRequest, error)
	// Close closes a pull request without merging it.
	Close(ctx context.Context, number int) error

	// FailedChecks returns the statuses and check runs whose latest result on a commit is a failure.
	FailedChecks(ctx context.Context, commit string) ([]Check, error)
	// Log returns the last MaxLogBytes of a check's log, or "" if the site has none.
	Log(ctx context.Context, check Check) (string, error)
	// Comments returns, oldest first, what people with write access have said on a pull request. It leaves out
	// the words of anyone else, reviews that are pending or dismissed, resolved threads and the text of an approval.
	Comments(ctx context.Context, number int) ([]Comment, error)

	// Issues returns the open issues with a label, oldest first, without pull requests.
	Issues(ctx context.Context, label string) ([]Issue, error)
}

// Draft is what crux sets of a pull request.
type Draft struct {
	Title, Body string
	// Base is the branch that it is to be merged into.
	Base string
}

// State is where a pull request stands.
type State string

// The states.
const (
	Open   State = "open"
	Merged State = "merged"
	Closed State = "closed"
)

// PullRequest is a pull request as it is now.
type PullRequest struct {
	Draft
	Number int
	// URL is the address of its page.
	URL   string
	State State
	// Branch is the branch that it is from. Gitea keeps a pull request open when that is renamed.
	Branch string
	// Head is the newest commit of its branch. MergeCommit is what its merge has made the tip of Base.
	Head, MergeCommit string
	// MayConflict is true if the site does not call it mergeable. Only git can say whether a conflict is the reason.
	MayConflict bool
}

// MaxLogBytes is how much of the end of a log is kept.
const MaxLogBytes = 256 << 10

// Check is a status or a check run that has failed.
type Check struct {
	// ID names this run of it, among all the repository's statuses and check runs. A rerun has another.
	ID   string
	Name string
	// Summary is what the check says of its failure, with any annotations. URL is the address of its page.
	Summary, URL string
	// Job is the number of the CI job that has its log, or 0.
	Job int64
}

// Comment is a comment on a pull request or an issue, the text of a review, or a comment on a line.
type Comment struct {
	// ID is unique among the comments of all those kinds, and does not change.
	ID           string
	Author, Body string
	// RequestsChanges is true for the text of a review that does so. Only then can Body be "".
	RequestsChanges bool
	// Path, Line and Hunk, the diff up to that line, are set for a comment on a line.
	Path string
	Line int
	Hunk string
}

// Issue is an open issue. It holds only words that a person with write access has written or has
// vouched for, by adding the label to them.
type Issue struct {
	Number      int
	URL         string
	Title, Body string
	// Comments are those of people with write access, oldest first.
	Comments []Comment
	// Withheld says why no such person is known to have seen its text, and how one can vouch for it.
	// Title, Body and Comments are then empty.
	Withheld string
}
