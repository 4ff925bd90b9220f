package redact

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// planted is too plain to be masked for its looks, so only its place gives it away.
const planted = "plumcakeplumcake"

func addSurroundings(f *testing.F) {
	for i, seed := range []string{"", "curl -H 'Accept: x' --token", `{"a": "b\`, "password=\"", "https://me:", "bearer sk-", "KEY=1 -e A=b #\n"} {
		f.Add(seed, seed, uint8(i))
	}
}

func FuzzText(f *testing.F) {
	addSurroundings(f)
	places := []string{"sk-%s", "ghp_%s", "Bearer %s", "api_key=%s", `"password": "%s"`, "https://me:%s@host"}
	f.Fuzz(func(t *testing.T, before, after string, place uint8) {
		if strings.Contains(before+after, "plum") {
			return
		}
		if got := Text(before+planted+after, []string{"MY_TOKEN=" + planted}); strings.Contains(got, "plum") {
			t.Errorf("a variable's value is left in %q", got)
		}
		text := before + " " + fmt.Sprintf(places[int(place)%len(places)], planted) + " " + after
		if got := Text(text, nil); strings.Contains(got, "plum") {
			t.Errorf("Text leaves %q", got)
		}
		left := []byte(text)
		for _, span := range Spans(text) {
			clear(left[span[0]:span[1]])
		}
		if strings.Contains(string(left), "plum") {
			t.Errorf("Spans leaves %q", left)
		}
	})
}

func FuzzStrictLine(f *testing.F) {
	addSurroundings(f)
	places := []string{"sk-%s", "--api-key %s", "DB=%s", "secret: %s", "https://me:%s@host", "https://host/?k=%s", "Authorization: Token %s"}
	f.Fuzz(func(t *testing.T, before, after string, place uint8) {
		if strings.Contains(before+after, "plum") {
			return
		}
		var s Strict
		line := before + " " + fmt.Sprintf(places[int(place)%len(places)], planted) + " " + after
		if got := s.Line(line); strings.Contains(got, "plum") {
			t.Errorf("%q is shown as %q", line, got)
		}
		if got := s.Args([]string{before, "--token", planted, after}); len(got) != 4 || got[2] != mask {
			t.Errorf("the args are shown as %q", got)
		}
	})
}

// A secret that settings name once is masked wherever else they repeat it.
func FuzzStrictTree(f *testing.F) {
	for _, seed := range []string{`"@"`, `{"@": ["-x", "a@b"], "args": ["--url=https://h/@", 1, null]}`, `{"a": "{\"b\": \"@\"}"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var rest any
		if strings.Contains(text, "plum") || json.Unmarshal([]byte(strings.ReplaceAll(text, "@", planted)), &rest) != nil {
			return
		}
		var s Strict
		tree := map[string]any{"apiKey": planted, "rest": rest}
		s.LearnFrom(tree)
		if shown := fmt.Sprint(s.Tree(tree)); strings.Contains(shown, planted) {
			t.Errorf("shown as %s", shown)
		}
	})
}
