package gitea

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	sdk "code.gitea.io/sdk/gitea"
)

// maxHiddenPages is more pages than anyone can fill within a second.
const maxHiddenPages = 10

// timeline returns an issue's events, oldest first.
//
// Where it comes in pages, an empty one need not be the end: anyone can fill a page with mentions from a
// private repository, which the site then hides. So it reads on for a while, and showsTitle does the rest.
func (r *issueReader) timeline(ctx context.Context, number int64) ([]event, error) {
	fetch := pagesAt[event](ctx, r.client, fmt.Sprintf("/issues/%d/timeline", number), nil)
	if !r.version.givesWholeTimelines() {
		fetch = skipEmpty(fetch, maxHiddenPages)
	}
	events, response, err := list(everything, func(e event) int64 { return e.ID }, fetch)
	if err != nil {
		return nil, r.failed(ctx, readIssues, response, err)
	}
	slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.ID, b.ID) })
	return events, nil
}

// skipEmpty leaves the empty pages out of a list, up to limit in a row.
func skipEmpty[T any](fetch pageFunc[T], limit int) pageFunc[T] {
	skipped := 0
	return func(page sdk.ListOptions) ([]T, *sdk.Response, error) {
		for left := limit; ; left-- {
			items, response, err := fetch(sdk.ListOptions{Page: max(page.Page, 1) + skipped})
			if err != nil || len(items) > 0 || left == 0 {
				return items, response, err
			}
			skipped++
		}
	}
}
