// Package forgetest has forges for tests, on loopback: a real Gitea, and a mock of GitHub. A test
// plays the people and the CI on either through Repo.
package forgetest

import "crux/internal/task/forge"

// The people of a Repo.
const (
	// User runs crux, and may push branches. The token is theirs.
	User = "dana"
	// Colleague has write access, and merges.
	Colleague = "kim"
	// Stranger can only read, comment and open issues.
	Stranger = "sam"
)

// MergeStyle is how a pull request is merged.
type MergeStyle string

// The styles.
const (
	MergeCommit MergeStyle = "merge"
	Squash      MergeStyle = "squash"
	Rebase      MergeStyle = "rebase"
)

// Review is a review to submit.
type Review struct {
	// Verdict is APPROVE, REQUEST_CHANGES or COMMENT, or "" to leave the review pending.
	Verdict, Body string
	Lines         []LineComment
}

// LineComment is a comment on a line of a file as the pull request leaves it.
type LineComment struct {
	Path string
	Line int
	Body string
}

// Repo is a new, empty, public repository whose default branch is main. Its methods fail the test on
// any error, and return once the forge's API shows what they have done.
type Repo interface {
	// Kind is the value for forge.kind.
	Kind() string
	Repository() forge.Repository
	// Token is a person's token.
	Token(who string) string
	// CloneURL is its address for git, with a person's credentials, or with none for "". Anyone can
	// fetch, and only those with write access can push.
	CloneURL(who string) string
	// Client is User's client.
	Client() forge.Forge

	// PullRequests returns all its pull requests, oldest first.
	PullRequests() []forge.PullRequest
	// OpenFromFork has Stranger fork the repository, and open a pull request from the fork's copy of a branch.
	OpenFromFork(branch, base string) int
	// Merge has Colleague merge a pull request, which closes the issues that it names.
	Merge(number int, style MergeStyle, deleteBranch bool)
	// Close has Colleague close a pull request or an issue.
	Close(number int)
	// Comment adds a comment to a pull request or an issue.
	Comment(who string, number int, body string)
	Review(who string, number int, review Review)
	// SetStatus reports a check on a commit. state is pending, success, failure or error.
	SetStatus(commit, name, state, summary string)
	// Protect refuses pushes to the branches that match a pattern, such as crux/**.
	Protect(pattern string)

	// OpenIssue returns the number of a new issue.
	OpenIssue(who, title, body string) int
	// OpenFromTemplate is OpenIssue with a template that adds a label, in the author's name.
	OpenFromTemplate(who, title, body, label string) int
	// EditIssue replaces the title and the body of an issue or a pull request.
	EditIssue(who string, number int, title, body string)
	// Label has Colleague add a label to an issue, after taking it off if the issue has it.
	Label(number int, label string)
	IsOpen(number int) bool
}
