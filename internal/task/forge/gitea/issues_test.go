package gitea

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"crux/internal/task/forge"
)

// These are the sites and the answers that the real Gitea of the tests cannot be made to give.
func TestIssuesOnOtherSites(t *testing.T) {
	const (
		repo    = "/api/v1/repos/acme/shop"
		history = "/acme/shop/issues/1/content-history/list"
		version = "/api/v1/version"
		when    = `"2026-02-01T00:00:00Z"`
		before  = `"2025-01-01T00:00:00Z"`
	)
	issueWith := func(fields string) string {
		return `[{"id":1, "number":1, "title":"T", "body":"B", "labels":[{"id":7, "name":"crux"}], "comments":1, "updated_at":` + when + `,` + fields + `}]`
	}
	byStranger := `"user":{"id":3}, "created_at":` + when
	site := map[string]string{
		version:                     `{"version":"1.25.5"}`,
		history:                     `{"results":null}`,
		repo:                        `{"created_at":"2026-01-01T00:00:00Z"}`,
		repo + "/assignees":         `[{"id":2}]`,
		repo + "/teams":             `[]`,
		repo + "/issues":            issueWith(byStranger),
		repo + "/issues/1/comments": `[{"id":1, "body":"Imported.", "user":{"id":2}, "created_at":` + before + `}]`,
		repo + "/issues/1/timeline": `[{"id":2, "type":"label", "body":"1", "label":{"id":7}, "user":{"id":2}, "created_at":` + when + `}]`,
	}
	cases := map[string]struct {
		answers map[string]string
		want    withheld
	}{
		"as it is":                  {},
		"Forgejo":                   {answers: map[string]string{version: `{"version":"11.0.1+gitea-1.22.0"}`}},
		"one that records no edits": {map[string]string{version: `{"version":"1.21.11"}`}, noHistory},
		"a sign-in page":            {map[string]string{history: `<html>Sign in</html>`}, noHistory},
		"another answer":            {map[string]string{history: `{"message":"later"}`}, noHistory},
		"a revision with no time":   {map[string]string{history: `{"results":[{"name":"edited", "value":2}]}`}, noHistory},
		"private, and never edited": {answers: map[string]string{history: "", repo + "/issues": issueWith(byStranger + `, "content_version":0`)}},
		"private, and edited":       {map[string]string{history: "", repo + "/issues": issueWith(byStranger + `, "content_version":1`)}, noHistory},
		"imported under a writer's name": {
			map[string]string{repo + "/issues/1/timeline": `[]`, repo + "/issues": issueWith(`"user":{"id":2}, "created_at":` + before)}, notVouched,
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			answers := maps.Clone(site)
			maps.Copy(answers, c.answers)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if hasToken := r.Header.Get("Authorization") != ""; hasToken != strings.HasPrefix(r.URL.Path, "/api/") {
					t.Errorf("%s: token sent: %v", r.URL, hasToken)
				}
				if answers[r.URL.Path] == "" {
					http.NotFound(w, r)
					return
				}
				_, _ = io.WriteString(w, answers[r.URL.Path])
			}))
			defer server.Close()
			issues, err := New(forge.Repository{URL: server.URL, Owner: "acme", Name: "shop"}, "secret", server.Client()).Issues(t.Context(), "crux")
			if err != nil || len(issues) != 1 {
				t.Fatalf("got %+v, %v", issues, err)
			}
			got := issues[0]
			if got.Withheld != string(c.want) || (got.Title+got.Body == "TB") != (c.want == "") || len(got.Comments) > 0 {
				t.Errorf("got %+v", got)
			}
		})
	}
}
