package gitea

import (
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"
)

func second(n int) time.Time { return time.Unix(int64(n), 0) }

func TestRevisionAt(t *testing.T) {
	const labelled, unsure = 50, -1
	full := make([]int, maxRevisions)
	cases := map[string]struct {
		made []int
		want int
	}{
		"edited before":                      {[]int{10, 20, 20}, 2},
		"edited after":                       {[]int{10, 20, 51, 60}, 1},
		"opened in its second, edited after": {[]int{50, 51}, 0},
		"edited in its second":               {[]int{10, 50}, unsure},
		"edited in its second and after":     {[]int{10, 50, 60}, unsure},
		"a full history, all before":         {full, maxRevisions - 1},
		"a full history may lack the one":    {append(full[1:], 60), unsure},
	}
	for name, c := range cases {
		var history []revision
		for i, made := range c.made {
			history = append(history, revision{int64(i), second(made)})
		}
		got := unsure
		if stood, sure := revisionAt(history, second(labelled)); sure {
			got = int(stood.id)
		}
		if got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestTitleAt(t *testing.T) {
	timeline := []event{
		{ID: 2, Type: "change_title", OldTitle: "a", NewTitle: "b"},
		{ID: 4, Type: "comment"},
		{ID: 6, Type: "change_title", OldTitle: "b", NewTitle: "c"},
	}
	for id, want := range map[int64]string{1: "a", 3: "b", 7: "c"} {
		if got := titleAt(timeline, event{ID: id}, "as listed"); got != want {
			t.Errorf("at %d: got %q, want %q", id, got, want)
		}
	}
}

func TestLastAdded(t *testing.T) {
	ours, other := &sdk.Label{ID: 1}, &sdk.Label{ID: 2}
	timeline := []event{
		{ID: 1, Type: "label", Body: "1", Label: ours},
		{ID: 2, Type: "label", Body: "1", Label: other},
		{ID: 3, Type: "comment", Body: "1"},
		{ID: 4, Type: "label", Label: ours},
		{ID: 5, Type: "label", Body: "1", Label: ours},
		{ID: 6, Type: "label", Body: "1"}, // its label was deleted
	}
	for length, want := range []int64{0, 1, 1, 1, 0, 5, 5} {
		if got := lastAdded(timeline[:length], ours.ID).ID; got != want {
			t.Errorf("after %d events: got %d, want %d", length, got, want)
		}
	}
}

func TestTextAfter(t *testing.T) {
	for diff, want := range map[string]string{
		"<pre class='chroma'><span class='gi'>tw</span>o<span class='gd'>ne\n</span> &lt;b&gt;&amp;lt; $1\r\n</pre>": "two <b>&lt; $1\r\n",
		"<pre class='chroma'>kept <del>removed</del></pre>":                                                          "",
		"no frame": "",
	} {
		if got := textAfter(diff); got != want {
			t.Errorf("%q: got %q, want %q", diff, got, want)
		}
	}
}

func TestVersions(t *testing.T) {
	for text, want := range map[string]struct{ edits, whole bool }{
		"1.21.11":                      {false, true},
		"1.25.5":                       {true, true},
		"1.26.0+dev-512-g0123abc":      {true, false},
		"7.0.16+gitea-1.21.11":         {},
		"8.0.3+gitea-1.22.0":           {},
		"v11.0.1-87-5e37+gitea-1.22.0": {true, false},
		"development":                  {},
	} {
		if v := parseVersion(text); v.recordsEdits() != want.edits || v.givesWholeTimelines() != want.whole {
			t.Errorf("%s: read as %+v", text, v)
		}
	}
}
