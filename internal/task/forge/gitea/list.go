package gitea

import (
	"context"
	"fmt"
	"math"
	"net/url"

	sdk "code.gitea.io/sdk/gitea"
)

// everything is the limit for a whole list.
const everything = math.MaxInt

// pageFunc fetches one page of a list.
type pageFunc[T any] func(page sdk.ListOptions) ([]T, *sdk.Response, error)

// list reads pages until one adds nothing, or it has limit items.
//
// Nothing else marks the end of every list. A site caps the size of its pages, only some lists have
// a Link header, and reviews and timelines lose their hidden items after they are cut into pages.
// So that such a page cannot end a list early, the first request names no page. Up to 1.25, Gitea then
// gives those lists whole, and the first page of any other.
func list[T any](limit int, id func(T) int64, fetch pageFunc[T]) ([]T, *sdk.Response, error) {
	const noPage = -1
	var all []T
	seen := map[int64]bool{}
	for page := noPage; ; page = max(page, 1) + 1 {
		items, response, err := fetch(sdk.ListOptions{Page: page})
		if err != nil {
			return nil, response, err
		}
		before := len(all)
		for _, item := range items {
			if !seen[id(item)] {
				seen[id(item)] = true
				all = append(all, item)
			}
		}
		if len(all) == before || len(all) >= limit {
			return all, response, nil
		}
	}
}

// pagesAt fetches a list at a path under the repository in the API.
func pagesAt[T any](ctx context.Context, c *client, path string, query url.Values) pageFunc[T] {
	return func(page sdk.ListOptions) ([]T, *sdk.Response, error) {
		address := fmt.Sprintf("/api/v1/repos%s%s?page=%d&%s", c.path(), path, max(page.Page, 0), query.Encode())
		return getJSON[[]T](ctx, c, address, c.token)
	}
}
