package gitea

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"crux/internal/task/forge"
)

// remark is a comment by anyone, before its author is checked.
type remark struct {
	forge.Comment
	author  *sdk.User
	created time.Time
	// order is its number in the one series that Gitea has for all kinds, or 0 if that is not known. It outranks
	// the time, which is in whole seconds, and for a review is that of its first draft.
	order int64
}

func (c *client) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	comments, err := c.plainComments(ctx, int64(number))
	if err != nil {
		return nil, err
	}
	reviews, err := c.reviews(ctx, int64(number))
	if err != nil {
		return nil, err
	}
	return c.newWriters().filter(ctx, slices.Concat(comments, reviews))
}

// filter returns the remarks of writers, oldest first.
func (w *writers) filter(ctx context.Context, remarks []remark) ([]forge.Comment, error) {
	slices.SortStableFunc(remarks, func(a, b remark) int { return a.created.Compare(b.created) })
	if !slices.ContainsFunc(remarks, func(r remark) bool { return r.order == 0 }) {
		slices.SortStableFunc(remarks, func(a, b remark) int { return cmp.Compare(a.order, b.order) })
	}
	var comments []forge.Comment
	for _, r := range remarks {
		if strings.TrimSpace(r.Body) == "" && !r.RequestsChanges {
			continue
		}
		isWriter, err := w.has(ctx, r.author)
		if err != nil {
			return nil, err
		}
		if isWriter {
			r.Author = r.author.UserName
			comments = append(comments, r.Comment)
		}
	}
	return comments, nil
}

func (c *client) plainComments(ctx context.Context, number int64) ([]remark, error) {
	id := func(comment *sdk.Comment) int64 { return comment.ID }
	comments, response, err := list(everything, id, func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		return c.api(ctx).ListIssueComments(c.Owner, c.Name, number, sdk.ListIssueCommentOptions{ListOptions: page})
	})
	if err != nil {
		return nil, c.failed(ctx, readComments, response, err)
	}
	var remarks []remark
	for _, comment := range comments {
		words := forge.Comment{ID: fmt.Sprint("comment-", comment.ID), Body: comment.Body}
		remarks = append(remarks, remark{words, comment.Poster, comment.Created, comment.ID})
	}
	return remarks, nil
}

// reviews returns the texts and the line comments of the reviews that stand.
func (c *client) reviews(ctx context.Context, number int64) ([]remark, error) {
	id := func(review *sdk.PullReview) int64 { return review.ID }
	reviews, response, err := list(everything, id, func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return c.api(ctx).ListPullReviews(c.Owner, c.Name, number, sdk.ListPullReviewsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, c.failed(ctx, readPulls, response, err)
	}
	var remarks []remark
	for _, review := range reviews {
		if review.Dismissed || review.State == sdk.ReviewStatePending {
			continue
		}
		if review.State == sdk.ReviewStateComment || review.State == sdk.ReviewStateRequestChanges {
			remarks = append(remarks, reviewText(review))
		}
		if review.CodeCommentsCount == 0 {
			continue
		}
		// A reply is filed under the review that it answers, so a stranger's review may hold a writer's words.
		lines, response, err := c.api(ctx).ListPullReviewComments(c.Owner, c.Name, number, review.ID)
		if err != nil {
			return nil, c.failed(ctx, readPulls, response, err)
		}
		remarks = append(remarks, unresolved(lines)...)
	}
	return remarks, nil
}

func reviewText(review *sdk.PullReview) remark {
	words := forge.Comment{
		ID:              fmt.Sprint("review-", review.ID),
		Body:            review.Body,
		RequestsChanges: review.State == sdk.ReviewStateRequestChanges,
	}
	_, anchor, _ := strings.Cut(review.HTMLURL, "#issuecomment-")
	order, _ := strconv.ParseInt(anchor, 10, 64) // without it, the time alone decides
	return remark{words, review.Reviewer, review.Submitted, order}
}

// unresolved returns a review's line comments, without the threads that are resolved. A thread is the
// comments on one line, and only one of them has the mark.
func unresolved(lines []*sdk.PullReviewComment) []remark {
	var remarks []remark
	for _, line := range lines {
		resolved := slices.ContainsFunc(lines, func(other *sdk.PullReviewComment) bool {
			return other.Resolver != nil && other.Path == line.Path && other.LineNum == line.LineNum && other.OldLineNum == line.OldLineNum
		})
		if resolved {
			continue
		}
		words := forge.Comment{
			ID:   fmt.Sprint("comment-", line.ID),
			Body: line.Body,
			Path: line.Path,
			Line: int(cmp.Or(line.LineNum, line.OldLineNum)),
			Hunk: line.DiffHunk,
		}
		remarks = append(remarks, remark{words, line.Reviewer, line.Created, line.ID})
	}
	return remarks
}
