package github

import (
	"context"
	"errors"
	"maps"
	"net/http"

	"crux/internal/task/forge"
)

// query runs a GraphQL query that takes $owner and $name, and decodes its field repository into result.
func (c *client) query(ctx context.Context, action, permission, query string, variables map[string]any, result any) error {
	all := map[string]any{"owner": c.repo.Owner, "name": c.repo.Name}
	maps.Copy(all, variables)
	req, err := c.api.NewRequest(ctx, http.MethodPost, c.graphQLURL, map[string]any{"query": query, "variables": all})
	if err != nil {
		return c.failed(ctx, action, permission, nil, err)
	}
	var answer struct {
		Data   struct{ Repository any }
		Errors []struct{ Type, Message string }
	}
	answer.Data.Repository = result
	resp, err := c.api.Do(req, &answer)
	if err != nil {
		return c.failed(ctx, action, permission, resp, err)
	}
	if len(answer.Errors) == 0 {
		return nil
	}
	// GraphQL fails with the status 200. These are the statuses that REST would give.
	first := answer.Errors[0]
	switch first.Type {
	case "RATE_LIMITED", "RATE_LIMIT":
		return forge.RateLimited(req.URL.Host, resp.Rate.Reset.Time)
	case "FORBIDDEN", "INSUFFICIENT_SCOPES":
		resp.StatusCode = http.StatusForbidden
	case "NOT_FOUND":
		resp.StatusCode = http.StatusNotFound
	}
	return c.failed(ctx, action, permission, resp, errors.New(first.Message))
}
