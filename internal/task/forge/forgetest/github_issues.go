package forgetest

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ghIssue is an issue, or a pull request.
type ghIssue struct {
	ghAct
	number      int
	title, body string
	closed      time.Time
	labels      []string
	comments    []ghText
	events      []ghObject
	// edits are the bodies that it has had, once it has been edited.
	edits []ghText
	pull  *ghPull
}

// ghText is a comment, or a body in an issue's history.
type ghText struct {
	ghAct
	body    string
	deleted time.Time
}

func (issue *ghIssue) isOpen() bool {
	return issue.closed.IsZero()
}

func (issue *ghIssue) state() string {
	if issue.isOpen() {
		return "open"
	}
	return "closed"
}

func (issue *ghIssue) hasLabel(label string) bool {
	return slices.ContainsFunc(issue.labels, func(l string) bool { return strings.EqualFold(l, label) })
}

// OpenIssue implements Repo.
func (g *GitHub) OpenIssue(who, title, body string) int {
	defer g.lock()()
	return g.open(who, title, body).number
}

// OpenFromTemplate implements Repo. GitHub names the issue's author as the one who added the label.
func (g *GitHub) OpenFromTemplate(who, title, body, label string) (number int) {
	g.InOneSecond(func() {
		number = g.OpenIssue(who, title, body)
		g.LabelAs(who, "", number, label)
	})
	return number
}

func (g *GitHub) open(who, title, body string) *ghIssue {
	issue := &ghIssue{ghAct: g.act(who), number: len(g.issues) + 1, title: title, body: body}
	g.issues = append(g.issues, issue)
	return issue
}

// EditIssue implements Repo.
func (g *GitHub) EditIssue(who string, number int, title, body string) {
	g.t.Helper()
	defer g.lock()()
	g.edit(g.mustIssue(number), who, title, body)
}

func (g *GitHub) edit(issue *ghIssue, who, title, body string) {
	if title != issue.title {
		g.addEvent(issue, who, "renamed", ghObject{"rename": ghObject{"from": issue.title, "to": title}})
		issue.title = title
	}
	if body != issue.body {
		if issue.edits == nil {
			issue.edits = []ghText{{ghAct: issue.ghAct, body: issue.body}}
		}
		issue.edits = append(issue.edits, ghText{ghAct: g.act(who), body: body})
		issue.body = body
	}
	// GitHub keeps the first body and the last 99.
	if len(issue.edits) > 100 {
		issue.edits = slices.Delete(issue.edits, 1, 2)
	}
}

// DeleteEdit deletes a body from an issue's history, as its author may. The first has the index 0.
func (g *GitHub) DeleteEdit(number, index int) {
	g.t.Helper()
	defer g.lock()()
	g.mustIssue(number).edits[index].deleted = g.tick()
}

// Label implements Repo.
func (g *GitHub) Label(number int, label string) {
	g.t.Helper()
	g.LabelAs(Colleague, "", number, label)
}

// LabelAs is Label by someone else, through an app unless that is "".
func (g *GitHub) LabelAs(who, app string, number int, label string) {
	g.t.Helper()
	defer g.lock()()
	issue := g.mustIssue(number)
	details := ghObject{"label": ghObject{"name": label, "color": "ededed"}}
	if app != "" {
		details["performed_via_github_app"] = g.appJSON(app)
	}
	if issue.hasLabel(label) {
		g.addEvent(issue, who, "unlabeled", details)
	} else {
		issue.labels = append(issue.labels, label)
	}
	g.addEvent(issue, who, "labeled", details)
}

func (g *GitHub) addEvent(issue *ghIssue, who, kind string, details ghObject) {
	act := g.act(who)
	issue.events = append(issue.events, ghWith(ghNode(act.id),
		ghObject{"event": kind, "actor": g.userJSON(who), "created_at": act.at, "url": g.apiURL("/issues/events/%d", act.id)},
		ghAll(nil, "commit_id commit_url performed_via_github_app"),
		details))
}

// Comment implements Repo.
func (g *GitHub) Comment(who string, number int, body string) {
	g.t.Helper()
	defer g.lock()()
	issue := g.mustIssue(number)
	issue.comments = append(issue.comments, ghText{ghAct: g.act(who), body: body})
}

// Close implements Repo.
func (g *GitHub) Close(number int) {
	g.t.Helper()
	defer g.lock()()
	g.mustIssue(number).closed = g.tick()
}

// IsOpen implements Repo.
func (g *GitHub) IsOpen(number int) bool {
	g.t.Helper()
	defer g.lock()()
	return g.mustIssue(number).isOpen()
}

// issue returns nil if there is none with that number.
func (g *GitHub) issue(number int) *ghIssue {
	if number < 1 || number > len(g.issues) {
		return nil
	}
	return g.issues[number-1]
}

func (g *GitHub) mustIssue(number int) *ghIssue {
	g.t.Helper()
	issue := g.issue(number)
	if issue == nil {
		g.t.Fatalf("there is no #%d", number)
	}
	return issue
}

func (g *GitHub) withIssue(handler func(ghCall, *ghIssue) (int, any)) ghHandler {
	return func(call ghCall) (int, any) {
		number, _ := strconv.Atoi(call.PathValue("number"))
		issue := g.issue(number)
		if issue == nil {
			return ghNotFound()
		}
		return handler(call, issue)
	}
}

// listed returns the issues and pull requests in the state and the order that a call asks for.
func (g *GitHub) listed(call ghCall) []*ghIssue {
	query := call.URL.Query()
	state := cmp.Or(query.Get("state"), "open")
	issues := slices.DeleteFunc(slices.Clone(g.issues), func(issue *ghIssue) bool { return state != "all" && state != issue.state() })
	if query.Get("direction") != "asc" {
		slices.Reverse(issues)
	}
	return issues
}

func (g *GitHub) listIssues(call ghCall) (int, any) {
	labels := strings.FieldsFunc(call.URL.Query().Get("labels"), func(c rune) bool { return c == ',' })
	var items []ghObject
	for _, issue := range g.listed(call) {
		if slices.ContainsFunc(labels, func(label string) bool { return !issue.hasLabel(label) }) {
			continue
		}
		address := g.apiURL("/issues/%d", issue.number)
		item := ghWith(g.sharedJSON(issue), ghObject{"url": address, "comments": len(issue.comments)}, ghURLs(address, "comments events labels repository"))
		if issue.pull != nil {
			pull := g.apiURL("/pulls/%d", issue.number)
			item["pull_request"] = ghWith(ghObject{"url": pull}, ghURLs(pull, "diff html patch"))
		}
		items = append(items, item)
	}
	return http.StatusOK, ghPage(call, items)
}

// sharedJSON returns the fields that issues and pull requests have in common.
func (g *GitHub) sharedJSON(issue *ghIssue) ghObject {
	labels := []ghObject{}
	for _, label := range issue.labels {
		labels = append(labels, ghWith(ghNode(ghNumber(label)),
			ghObject{"name": label, "url": g.apiURL("/labels/%s", url.PathEscape(label)), "description": "", "color": "ededed", "default": false}))
	}
	return ghWith(ghNode(issue.id),
		ghObject{"number": issue.number, "title": issue.title, "body": ghOrNull(issue.body), "labels": labels, "html_url": g.issuePage(issue)},
		ghObject{"user": g.userJSON(issue.who), "author_association": ghAssociation},
		ghObject{"state": issue.state(), "closed_at": ghOrNull(issue.closed), "locked": false},
		ghAll(issue.at, "created_at updated_at"),
		ghAll(nil, "assignee milestone"))
}

func (g *GitHub) listComments(call ghCall, issue *ghIssue) (int, any) {
	var items []ghObject
	for _, comment := range issue.comments {
		items = append(items, ghWith(g.textJSON(comment),
			ghObject{"url": g.apiURL("/issues/comments/%d", comment.id), "issue_url": g.apiURL("/issues/%d", issue.number)},
			ghAll(comment.at, "created_at updated_at")))
	}
	return http.StatusOK, ghPage(call, items)
}

// textJSON returns the fields that reviews and both kinds of comment have in common.
func (g *GitHub) textJSON(text ghText) ghObject {
	return ghWith(ghNode(text.id),
		ghObject{"body": text.body, "user": g.userJSON(text.who), "author_association": ghAssociation, "html_url": g.pageURL("#%d", text.id)})
}

func (g *GitHub) listEvents(call ghCall, issue *ghIssue) (int, any) {
	return http.StatusOK, ghPage(call, issue.events)
}
