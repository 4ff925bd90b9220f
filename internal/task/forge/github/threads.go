package github

import (
	"context"
	"fmt"
	"slices"

	gh "github.com/google/go-github/v93/github"
)

const threadsQuery = `query Threads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
      }
    }
  }
}`

// threads says which threads were resolved when a pull request had certain comments on lines.
type threads struct {
	comments []int64
	resolved map[int64]bool // by the first comment
}

// resolvedThreads returns the first comments of the resolved threads. A GraphQL query always counts against
// a rate limit, so it is repeated only when the comments have changed, or after memoLife.
func (c *client) resolvedThreads(ctx context.Context, number int, lines []*gh.PullRequestComment) (map[int64]bool, error) {
	var comments []int64
	for _, line := range lines {
		comments = append(comments, line.GetID())
	}
	if known, ok := c.resolved.get(number, c.now()); ok && slices.Equal(known.comments, comments) {
		return known.resolved, nil
	}
	resolved, err := c.queryThreads(ctx, number)
	if err != nil {
		return nil, err
	}
	c.resolved.put(number, threads{comments, resolved}, c.now())
	return resolved, nil
}

func (c *client) queryThreads(ctx context.Context, number int) (map[int64]bool, error) {
	resolved := map[int64]bool{}
	variables := map[string]any{"number": number}
	for {
		var result struct {
			PullRequest struct{ ReviewThreads threadsPage }
		}
		if err := c.query(ctx, fmt.Sprintf("read the reviews of #%d", number), needPulls, threadsQuery, variables, &result); err != nil {
			return nil, err
		}
		page := result.PullRequest.ReviewThreads
		for _, thread := range page.Nodes {
			for _, first := range thread.Comments.Nodes {
				resolved[first.ID] = thread.IsResolved
			}
		}
		if !page.PageInfo.HasNextPage {
			return resolved, nil
		}
		variables["after"] = page.PageInfo.EndCursor
	}
}

type threadsPage struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
	Nodes []struct {
		IsResolved bool
		Comments   struct {
			Nodes []struct {
				ID int64 `json:"fullDatabaseId,string"`
			}
		}
	}
}
