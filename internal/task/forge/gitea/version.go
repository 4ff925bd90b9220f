package gitea

import (
	"fmt"
	"strings"
)

// version is a site's. Forgejo's, such as 11.0.1+gitea-1.22.0, counts by its own number, since
// the Gitea that it names says little of its behaviour.
type version struct{ major, minor int }

// parseVersion returns the zero version, of which nothing is assumed, for a text that it cannot read.
func parseVersion(text string) version {
	var v version
	if _, err := fmt.Sscanf(strings.TrimPrefix(text, "v"), "%d.%d", &v.major, &v.minor); err != nil {
		return version{}
	}
	return v
}

// recordsEdits reports whether the site records the edits that are made through its API.
func (v version) recordsEdits() bool {
	return v.major == 1 && v.minor >= 22 || v.major >= 9
}

// givesWholeTimelines reports whether the site is known to give all of a timeline if no page is named.
func (v version) givesWholeTimelines() bool {
	return v.major == 1 && v.minor <= 25
}
