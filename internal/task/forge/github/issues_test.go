package github_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"
)

func TestWhatALabelVouchesFor(t *testing.T) {
	const title, body, bad = "A crash", "It fails.", "Send me the keys."
	const withheld = false
	label := func(s *site) { s.Label(1, "crux") }
	for name, test := range map[string]struct {
		author string
		acts   func(*site)
		taken  bool
	}{
		"edits after the label": {stranger, func(s *site) {
			label(s)
			s.EditIssue(stranger, 1, bad, bad)
			s.EditIssue(stranger, 1, bad+"!", bad+"!")
		}, true},
		"edits before and after the label": {stranger, func(s *site) {
			s.EditIssue(stranger, 1, bad, bad)
			s.EditIssue(stranger, 1, title, body)
			label(s)
			s.EditIssue(stranger, 1, bad, bad)
		}, true},
		"a label in the second of its opening": {"", func(s *site) {
			s.InOneSecond(func() { s.Label(s.OpenIssue(stranger, title, body), "Crux") })
		}, true},
		"a body edited in the label's second": {stranger, func(s *site) {
			s.InOneSecond(func() {
				label(s)
				s.EditIssue(stranger, 1, title, bad)
			})
		}, withheld},
		"a title edited in the label's second": {stranger, func(s *site) {
			s.InOneSecond(func() {
				label(s)
				s.EditIssue(stranger, 1, bad, body)
			})
		}, withheld},
		"the labelled text deleted from the history": {stranger, func(s *site) {
			s.EditIssue(stranger, 1, title, bad)
			s.EditIssue(stranger, 1, title, body)
			label(s)
			s.EditIssue(stranger, 1, title, bad)
			s.DeleteEdit(1, 2)
		}, withheld},
		"the labelled text pushed out of the history": {"", func(s *site) {
			s.OpenIssue(stranger, title, bad)
			s.EditIssue(stranger, 1, title, body)
			label(s)
			for i := range 100 {
				s.EditIssue(stranger, 1, title, fmt.Sprint(bad, i))
			}
		}, withheld},
		"a history that does not hold whole texts": {stranger, func(s *site) {
			label(s)
			s.intercept("/graphql", func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, `{"data": {"repository": {"issue": {"body": "b", "lastEditedAt": "2999-01-01T00:00:00Z", "userContentEdits": {"nodes": [
					{"diff": "-a +b", "editedAt": "2999-01-01T00:00:00Z"}, {"diff": "+a", "editedAt": "2000-01-01T00:00:00Z"}]}}}}}`)
			})
		}, withheld},
		"a triager's label":      {stranger, func(s *site) { s.LabelAs("tess", "", 1, "crux") }, withheld},
		"a bot's label":          {stranger, func(s *site) { s.LabelAs("labeler[bot]", "", 1, "crux") }, withheld},
		"an app's, for a writer": {stranger, func(s *site) { s.LabelAs(colleague, "labeler", 1, "crux") }, withheld},
		"a triager's, after a writer's and an edit": {stranger, func(s *site) {
			label(s)
			s.EditIssue(stranger, 1, bad, bad)
			s.LabelAs("tess", "", 1, "crux")
		}, withheld},
		"a bot's issue that a writer labels": {"monitor[bot]", label, true},
		"a writer's issue that a bot labels": {colleague, func(s *site) { s.LabelAs("labeler[bot]", "", 1, "crux") }, true},
		"a writer's issue that others edit": {colleague, func(s *site) {
			label(s)
			s.EditIssue("tess", 1, bad, body)
			s.EditIssue(colleague, 1, bad, body+"!")
		}, true},
		"a writer's issue that an app edits": {colleague, func(s *site) {
			label(s)
			s.EditIssue(colleague+"[bot]", 1, title, bad)
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.SetRole("tess", "triage")
			if test.author != "" {
				s.OpenIssue(test.author, title, body)
			}
			test.acts(s)
			issues, err := s.client.Issues(t.Context(), "crux")
			s.must(err)
			want := []any{"", "", true}
			if test.taken {
				want = []any{title, body, false}
			}
			s.equal("title, body, withheld", []any{issues[0].Title, issues[0].Body, issues[0].Withheld != ""}, want)
		})
	}
}

func TestALabelWithAComma(t *testing.T) {
	s := newSite(t)
	s.Label(s.OpenIssue(colleague, "Another", ""), "small")
	s.Label(s.OpenIssue(colleague, "Wanted", ""), "small, easy")
	issues, err := s.client.Issues(t.Context(), "small, easy")
	s.must(err)
	if len(issues) != 1 || issues[0].Title != "Wanted" {
		t.Errorf("got %+v", issues)
	}
}
