package github

import (
	"context"
	"fmt"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"crux/internal/task/forge"
)

func (c *client) Issues(ctx context.Context, label string) ([]forge.Issue, error) {
	options := gh.IssueListByRepoOptions{State: "open", Sort: "created", Direction: "asc"}
	// GitHub would take a comma to stand between two labels.
	if !strings.Contains(label, ",") {
		options.Labels = []string{label}
	}
	listed, resp, err := allPages(func(page gh.ListOptions) ([]*gh.Issue, *gh.Response, error) {
		options.ListOptions = page
		return c.api.Issues.ListByRepo(ctx, c.repo.Owner, c.repo.Name, &options)
	})
	if err != nil {
		return nil, c.failed(ctx, "list issues", needIssues, resp, err)
	}
	var issues []forge.Issue
	for _, item := range listed {
		hasLabel := slices.ContainsFunc(item.Labels, func(l *gh.Label) bool { return strings.EqualFold(l.GetName(), label) })
		// An issue that was labelled between two pages pushes another onto both.
		repeated := slices.ContainsFunc(issues, func(issue forge.Issue) bool { return issue.Number == item.GetNumber() })
		if item.IsPullRequest() || !hasLabel || repeated {
			continue
		}
		issue, err := c.issue(ctx, item, label)
		if err != nil {
			return nil, err
		}
		issues = append(issues, issue)
	}
	return issues, nil
}

func (c *client) issue(ctx context.Context, item *gh.Issue, label string) (forge.Issue, error) {
	issue := forge.Issue{Number: item.GetNumber(), URL: item.GetHTMLURL()}
	h, err := c.history(ctx, item, label)
	if err != nil {
		return issue, err
	}
	title, body, doubt := h.vouchedText()
	if doubt != "" {
		issue.Withheld = fmt.Sprintf("%s; someone with write access can read it, take the label %q off and put it on again", doubt, label)
		return issue, nil
	}
	issue.Title = title
	issue.Body = body
	if item.GetComments() == 0 {
		return issue, nil
	}
	remarks, err := c.conversation(ctx, issue.Number, needIssues)
	if err != nil {
		return issue, err
	}
	issue.Comments, err = c.ofWriters(ctx, remarks)
	return issue, err
}
