package plan

import (
	"fmt"
	"strings"

	"crux/internal/markdown"
	"crux/internal/task/describe"
	"crux/internal/task/forge"
	"crux/pkg/types"
)

// maxIssueBytes limits an issue with its comments. It is within the limit for a task's text.
const maxIssueBytes = 200 << 10

// FromIssues returns a task for each issue that a person with write access has vouched for. Of any other, only
// a task that is under way stays in the run, with the text that it has. A new issue is left to an open pull
// request that closes it, which may be from a colleague's crux, or from a nightly job's last checkout.
func FromIssues(issues []forge.Issue, open []forge.PullRequest, known []types.Task) (list List) {
	closedBy := map[int]string{}
	for _, pull := range open {
		for _, number := range describe.ClosedIssues(pull.Body) {
			closedBy[number] = pull.URL
		}
	}
	knownByID := types.TasksByID(known)
	for _, issue := range issues {
		p := types.PlannedTask{ID: fmt.Sprintf("issue-%d", issue.Number), Issue: issue.Number}
		switch t := knownByID[p.ID]; {
		case t == nil && closedBy[issue.Number] != "":
			list.Notes = append(list.Notes, fmt.Sprintf("issue #%d is left out, as %s is open for it", issue.Number, closedBy[issue.Number]))
			continue
		case issue.Withheld == "":
			p.Title = types.Truncate(strings.Join(strings.Fields(markdown.Clean(issue.Title)), " "), maxTitleBytes)
			p.Text = issueText(issue)
		case t != nil && !t.Status.HasEnded():
			p.Text = t.Text
		default:
			list.Notes = append(list.Notes, fmt.Sprintf("issue #%d is left out: %s", issue.Number, issue.Withheld))
			continue
		}
		list.Tasks = append(list.Tasks, p)
	}
	return list
}

// issueText leaves out the HTML comments, since whoever has vouched for the issue did not see them.
func issueText(issue forge.Issue) string {
	visible := func(text string) string { return strings.TrimSpace(markdown.WithoutComments(markdown.Clean(text))) }
	text := fmt.Sprintf("Issue #%d: %s\n\n%s", issue.Number, markdown.Clean(issue.Title), visible(issue.Body))
	for _, comment := range issue.Comments {
		text = fmt.Sprintf("%s\n\nA comment by %s:\n%s", strings.TrimSpace(text), comment.Author, visible(comment.Body))
	}
	return types.Truncate(strings.TrimSpace(text), maxIssueBytes)
}
