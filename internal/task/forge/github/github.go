// Package github is the forge.Forge for github.com, GHE.com and GitHub Enterprise Server.
//
// What is polled uses the REST API, where an answer that has not changed costs nothing of the rate limit.
// GraphQL serves only for what REST lacks: which threads are resolved, and what an issue used to say.
package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"crux/internal/task/forge"
)

type client struct {
	api        *gh.Client
	graphQLURL string
	repo       forge.Repository
	token      string
	now        func() time.Time

	writers  memo[string, bool]     // by login
	denied   memo[string, struct{}] // by action
	resolved memo[int, threads]     // by pull request
}

// New returns a client for a repository. httpClient should come from forge.NewHTTPClient.
func New(repo forge.Repository, token string, httpClient *http.Client) forge.Forge {
	rest, graphQL := endpoints(repo.URL)
	options := []gh.ClientOptionsFunc{
		gh.WithHTTPClient(httpClient),
		gh.WithURLs(&rest, &rest),
		gh.WithUserAgent("crux"),
		// httpClient keeps to the rate limits.
		gh.WithDisableRateLimitCheck(),
	}
	if token != "" {
		options = append(options, gh.WithAuthToken(token))
	}
	api, err := gh.NewClient(options...)
	if err != nil {
		// It refuses only a nil client, or an address that endpoints cannot return.
		panic(err)
	}
	return &client{api: api, graphQLURL: graphQL, repo: repo, token: token, now: time.Now}
}

// endpoints returns the addresses of a site's two APIs. If its own is malformed they have no host,
// and each request fails.
func endpoints(site string) (rest, graphQL string) {
	address, err := url.Parse(site)
	if err != nil {
		address = &url.URL{}
	}
	host := strings.TrimPrefix(strings.ToLower(address.Hostname()), "www.")
	if host == "github.com" || strings.HasSuffix(host, ".ghe.com") {
		address = &url.URL{Scheme: "https", Host: "api." + strings.TrimPrefix(host, "api.")}
		return address.String() + "/", address.String() + "/graphql"
	}
	return address.JoinPath("api/v3/").String(), address.JoinPath("api/graphql").String()
}

// What a fine-grained token needs.
const (
	needMetadata   = `"Metadata: read"`
	needPulls      = `"Pull requests: read and write"`
	needIssues     = `"Issues: read"`
	needStatuses   = `"Commit statuses: read"`
	needChecks     = `"Checks: read"`
	needActions    = `"Actions: read"`
	needPushAccess = needMetadata + ` for an account that may push`
)

// failed explains an error of the library, which carries the site's answer if there was one.
func (c *client) failed(ctx context.Context, action, permission string, resp *gh.Response, err error) error {
	request := forge.Request{
		Repository: c.repo,
		Token:      c.token,
		Action:     action,
		Permission: "the permission " + permission + " (for a classic token, the scope repo)",
	}
	if refusal, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		err = errors.New(message(refusal))
	}
	return request.Failed(ctx, status(resp), err)
}

// message returns what GitHub says of a refusal, whose reason is often only in the details.
func message(refusal *gh.ErrorResponse) string {
	parts := []string{refusal.Message}
	for _, detail := range refusal.Errors {
		if detail.Message != "" {
			parts = append(parts, detail.Message)
		} else {
			parts = append(parts, detail.Field+" is "+detail.Code)
		}
	}
	return strings.Join(parts, ": ")
}

func status(resp *gh.Response) int {
	if resp == nil || resp.Response == nil {
		return 0
	}
	return resp.StatusCode
}

// pageSize is the most that GitHub allows.
const pageSize = 100

// allPages reads a whole list. It goes on after a full page even with no link to the next: an unchanged page
// comes from the cache, with the links that it had when it was the last.
func allPages[T any](read func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, *gh.Response, error) {
	var all []T
	for page := 1; ; page++ {
		items, resp, err := read(gh.ListOptions{Page: page, PerPage: pageSize})
		if err != nil {
			return nil, resp, err
		}
		all = append(all, items...)
		if len(items) == 0 || len(items) < pageSize && resp.NextPage == 0 {
			return all, resp, nil
		}
	}
}
