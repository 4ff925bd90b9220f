package forgetest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type ghReview struct {
	ghText
	state, commit string
	lines         []*ghLine
}

type ghLine struct {
	ghText
	review     *ghReview
	path, hunk string
	line       int
	// replyTo is the first comment of its thread, which alone is resolved or not.
	replyTo  int64
	resolved bool
}

var ghReviewStates = map[string]string{"": "PENDING", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}

// Review implements Repo.
func (g *GitHub) Review(who string, number int, review Review) {
	g.t.Helper()
	defer g.lock()()
	state, ok := ghReviewStates[review.Verdict]
	if !ok {
		g.t.Fatalf("%q is no verdict", review.Verdict)
	}
	pull := g.mustPull(number).pull
	r := &ghReview{state: state, commit: pull.head}
	for _, line := range review.Lines {
		text := ghText{ghAct: g.act(who), body: line.Body}
		r.lines = append(r.lines, &ghLine{ghText: text, review: r, path: line.Path, line: line.Line, hunk: g.hunk(pull, line)})
	}
	r.ghText = ghText{ghAct: g.act(who), body: review.Body}
	pull.reviews = append(pull.reviews, r)
}

// hunk returns the part of a pull request's diff that ends with a line. GitHub takes no comment on any other line.
func (g *GitHub) hunk(pull *ghPull, comment LineComment) string {
	g.t.Helper()
	var hunk string
	var number int
	for line := range strings.Lines(g.git("diff", pull.baseCommit+"..."+pull.head, "--", comment.Path)) {
		switch {
		case strings.HasPrefix(line, "@@"):
			_, start, _ := strings.Cut(line, " +")
			_, _ = fmt.Sscanf(start, "%d", &number)
			hunk = line
		case hunk == "":
		case line[0] == '-' || line[0] == '\\':
			hunk += line
		case number == comment.Line:
			return hunk + strings.TrimSuffix(line, "\n")
		default:
			hunk += line
			number++
		}
	}
	g.t.Fatalf("%s:%d is not in the diff", comment.Path, comment.Line)
	return ""
}

// Reply answers the comment on a line that has a text. Like GitHub, it puts the reply in a review of its own.
func (g *GitHub) Reply(who string, number int, to, body string) {
	g.t.Helper()
	defer g.lock()()
	pull := g.mustPull(number).pull
	first := g.mustThread(pull, to)
	r := &ghReview{ghText: ghText{ghAct: g.act(who)}, state: "COMMENTED", commit: first.review.commit}
	text := ghText{ghAct: g.act(who), body: body}
	r.lines = []*ghLine{{ghText: text, review: r, path: first.path, line: first.line, hunk: first.hunk, replyTo: first.id}}
	pull.reviews = append(pull.reviews, r)
}

// Resolve resolves the thread that starts with a text.
func (g *GitHub) Resolve(number int, text string) {
	g.t.Helper()
	defer g.lock()()
	g.mustThread(g.mustPull(number).pull, text).resolved = true
}

// Dismiss dismisses a person's reviews.
func (g *GitHub) Dismiss(number int, who string) {
	g.t.Helper()
	defer g.lock()()
	for _, review := range g.mustPull(number).pull.reviews {
		if review.who == who {
			review.state = "DISMISSED"
		}
	}
}

func (g *GitHub) mustThread(pull *ghPull, text string) *ghLine {
	g.t.Helper()
	threads := pull.threads()
	i := slices.IndexFunc(threads, func(line *ghLine) bool { return line.body == text })
	if i < 0 {
		g.t.Fatalf("no thread starts with %q", text)
	}
	return threads[i]
}

func (pull *ghPull) lineComments() []*ghLine {
	var lines []*ghLine
	for _, review := range pull.reviews {
		lines = append(lines, review.lines...)
	}
	return lines
}

func (pull *ghPull) threads() []*ghLine {
	return slices.DeleteFunc(pull.lineComments(), func(line *ghLine) bool { return line.replyTo != 0 })
}

// visibleTo hides a pending review from all but its author.
func (review *ghReview) visibleTo(who string) bool {
	return review.state != "PENDING" || review.who == who
}

func (g *GitHub) listReviews(call ghCall, issue *ghIssue) (int, any) {
	address := g.apiURL("/pulls/%d", issue.number)
	var items []ghObject
	for _, review := range issue.pull.reviews {
		item := ghWith(g.textJSON(review.ghText),
			ghObject{"state": review.state, "commit_id": review.commit, "pull_request_url": address},
			ghLinks(address, "html pull_request"))
		if review.state != "PENDING" {
			item["submitted_at"] = review.at
		}
		if review.visibleTo(call.who) {
			items = append(items, item)
		}
	}
	return http.StatusOK, ghPage(call, items)
}

func (g *GitHub) listLineComments(call ghCall, issue *ghIssue) (int, any) {
	address := g.apiURL("/pulls/%d", issue.number)
	var items []ghObject
	for _, line := range issue.pull.lineComments() {
		item := ghWith(g.textJSON(line.ghText),
			ghObject{"url": g.apiURL("/pulls/comments/%d", line.id), "pull_request_url": address, "pull_request_review_id": line.review.id},
			ghObject{"path": line.path, "diff_hunk": line.hunk, "original_line": line.line},
			ghAll(line.review.commit, "commit_id original_commit_id"),
			ghAll(line.at, "created_at updated_at"),
			ghLinks(address, "html pull_request self"))
		// Here any push makes a comment outdated, and on GitHub only one that changes its line.
		if line.review.commit == issue.pull.head {
			item["line"] = line.line
		}
		if line.replyTo != 0 {
			item["in_reply_to_id"] = line.replyTo
		}
		if line.review.visibleTo(call.who) {
			items = append(items, item)
		}
	}
	return http.StatusOK, ghPage(call, items)
}
