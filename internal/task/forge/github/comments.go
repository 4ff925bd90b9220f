package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"crux/internal/task/forge"
)

// remark is a comment of any kind, whose author may or may not have write access.
type remark struct {
	forge.Comment
	user *gh.User
	at   time.Time
}

func (c *client) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	conversation, err := c.conversation(ctx, number, needPulls)
	if err != nil {
		return nil, err
	}
	reviews, err := c.reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	return c.ofWriters(ctx, append(conversation, reviews...))
}

// ofWriters returns, oldest first, the remarks of people with write access.
func (c *client) ofWriters(ctx context.Context, remarks []remark) ([]forge.Comment, error) {
	slices.SortStableFunc(remarks, func(a, b remark) int { return a.at.Compare(b.at) })
	var comments []forge.Comment
	for _, r := range remarks {
		if strings.TrimSpace(r.Body) == "" && !r.RequestsChanges {
			continue
		}
		may, err := c.mayWrite(ctx, r.user)
		if err != nil {
			return nil, err
		}
		if may {
			r.Author = r.user.GetLogin()
			comments = append(comments, r.Comment)
		}
	}
	return comments, nil
}

// conversation returns the plain comments on an issue or a pull request.
func (c *client) conversation(ctx context.Context, number int, permission string) ([]remark, error) {
	comments, resp, err := allPages(func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.ListComments(ctx, c.repo.Owner, c.repo.Name, number, &gh.IssueListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, c.failed(ctx, fmt.Sprintf("read the comments on #%d", number), permission, resp, err)
	}
	var remarks []remark
	for _, comment := range comments {
		remarks = append(remarks, remark{
			Comment: forge.Comment{ID: fmt.Sprint("comment-", comment.GetID()), Body: comment.GetBody()},
			user:    comment.GetUser(),
			at:      comment.GetCreatedAt().Time,
		})
	}
	return remarks, nil
}

// reviews returns the text of each review that stands, followed by its comments on lines.
func (c *client) reviews(ctx context.Context, number int) ([]remark, error) {
	reviews, resp, err := allPages(func(page gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return c.api.PullRequests.ListReviews(ctx, c.repo.Owner, c.repo.Name, number, &page)
	})
	if err != nil {
		return nil, c.failed(ctx, fmt.Sprintf("read the reviews of #%d", number), needPulls, resp, err)
	}
	reviews = slices.DeleteFunc(reviews, func(review *gh.PullRequestReview) bool {
		return review.GetState() == "PENDING" || review.GetState() == "DISMISSED"
	})
	// Even a single comment on a line, or a reply to one, is a review.
	if len(reviews) == 0 {
		return nil, nil
	}
	lines, err := c.lineComments(ctx, number)
	if err != nil {
		return nil, err
	}
	var remarks []remark
	for _, review := range reviews {
		submitted := review.GetSubmittedAt().Time
		if review.GetState() != "APPROVED" {
			text := forge.Comment{
				ID:              fmt.Sprint("review-", review.GetID()),
				Body:            review.GetBody(),
				RequestsChanges: review.GetState() == "CHANGES_REQUESTED",
			}
			remarks = append(remarks, remark{text, review.GetUser(), submitted})
		}
		for _, line := range lines {
			if line.GetPullRequestReviewID() == review.GetID() {
				remarks = append(remarks, remark{lineComment(line), line.GetUser(), submitted})
			}
		}
	}
	return remarks, nil
}

// lineComments returns the comments on lines that are not in a resolved thread.
func (c *client) lineComments(ctx context.Context, number int) ([]*gh.PullRequestComment, error) {
	lines, resp, err := allPages(func(page gh.ListOptions) ([]*gh.PullRequestComment, *gh.Response, error) {
		return c.api.PullRequests.ListComments(ctx, c.repo.Owner, c.repo.Name, number, &gh.PullRequestListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, c.failed(ctx, fmt.Sprintf("read the reviews of #%d", number), needPulls, resp, err)
	}
	if len(lines) == 0 {
		return nil, nil
	}
	resolved, err := c.resolvedThreads(ctx, number, lines)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(lines, func(line *gh.PullRequestComment) bool {
		// A reply always names the first comment of its thread.
		return resolved[cmp.Or(line.GetInReplyTo(), line.GetID())]
	}), nil
}

func lineComment(line *gh.PullRequestComment) forge.Comment {
	return forge.Comment{
		ID:   fmt.Sprint("line-", line.GetID()),
		Body: line.GetBody(),
		Path: line.GetPath(),
		// A comment loses its line when a later commit changes that.
		Line: cmp.Or(line.GetLine(), line.GetOriginalLine()),
		Hunk: line.GetDiffHunk(),
	}
}
