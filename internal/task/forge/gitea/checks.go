package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"crux/internal/task/forge"
)

func (c *client) FailedChecks(ctx context.Context, commit string) ([]forge.Check, error) {
	// The SDK can ask only for the order by time, in which pages split a second at random.
	pages := pagesAt[sdk.Status](ctx, c, "/commits/"+url.PathEscape(commit)+"/statuses", url.Values{"sort": {"highestindex"}})
	statuses, response, err := list(everything, func(s sdk.Status) int64 { return s.ID }, pages)
	if err != nil {
		return nil, c.failed(ctx, readChecks, response, err)
	}
	var checks []forge.Check
	for _, s := range latest(statuses) {
		if s.State == sdk.StatusFailure || s.State == sdk.StatusError {
			// Gitea numbers the statuses of each commit from 1.
			id := fmt.Sprintf("status-%s-%d", commit, s.ID)
			checks = append(checks, forge.Check{ID: id, Name: s.Context, Summary: s.Description, URL: c.absolute(s.TargetURL)})
		}
	}
	if err := c.findJobs(ctx, commit, checks); err != nil {
		return nil, err
	}
	return checks, nil
}

// latest returns the newest status of each name, in the order of their names.
func latest(statuses []sdk.Status) []sdk.Status {
	slices.SortFunc(statuses, func(a, b sdk.Status) int {
		return cmp.Or(cmp.Compare(a.Context, b.Context), cmp.Compare(b.ID, a.ID))
	})
	return slices.CompactFunc(statuses, func(a, b sdk.Status) bool { return a.Context == b.Context })
}

// absolute completes the address in a status, which Gitea Actions gives without its host.
func (c *client) absolute(address string) string {
	site, err := url.Parse(c.URL)
	if err != nil || !strings.HasPrefix(address, "/") {
		return address
	}
	return site.Scheme + "://" + site.Host + address
}
