// Package gitea implements forge.Forge for Gitea and Forgejo.
//
// pulls.go, checks.go, comments.go and issues.go have the methods. Two files decide whose words
// come out: writers.go finds who has write access, and vouch.go what a label has vouched for, from
// the records that timeline.go and history.go fetch.
package gitea

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"

	sdk "code.gitea.io/sdk/gitea"

	"crux/internal/task/forge"
)

// client holds nothing that changes, so each call sees the site as it is.
type client struct {
	forge.Repository
	token string
	http  *http.Client
}

// New returns a client for a repository. It makes no request.
func New(repo forge.Repository, token string, httpClient *http.Client) forge.Forge {
	return &client{Repository: repo, token: token, http: httpClient}
}

// api returns the SDK's client for one call, since the SDK keeps a context in it.
func (c *client) api(ctx context.Context) *sdk.Client {
	// With no version the SDK asks for none, and cannot misread Forgejo's. Only that request could fail.
	api, _ := sdk.NewClient(c.URL, sdk.SetGiteaVersion(""), sdk.SetToken(c.token), sdk.SetHTTPClient(c.http), sdk.SetContext(ctx))
	return api
}

// path is the repository's, both under the site's pages and under /repos in its API.
func (c *client) path() string {
	return "/" + url.PathEscape(c.Owner) + "/" + url.PathEscape(c.Name)
}

// open asks for an address on the site, where the SDK has no method or a faulty one. As the SDK
// does, it makes an error of any answer but a success. The caller closes the body of that.
func (c *client) open(ctx context.Context, path, token string) (*sdk.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+path, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "token "+token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		var refusal struct{ Message string }
		_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&refusal) // the status says enough
		return &sdk.Response{Response: response}, errors.New(refusal.Message)
	}
	return &sdk.Response{Response: response}, nil
}

// getJSON decodes what open returns.
func getJSON[T any](ctx context.Context, c *client, path, token string) (T, *sdk.Response, error) {
	var value T
	response, err := c.open(ctx, path, token)
	if err != nil {
		return value, response, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&value)
	return value, response, err
}
