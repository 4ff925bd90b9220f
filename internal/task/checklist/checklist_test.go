package checklist

import (
	"fmt"
	"strings"
	"testing"
)

// show prints the open items as "HEADING > TEXT", and then the lines in doubt, with " | " between them.
func show(c Checklist) string {
	var parts []string
	for _, item := range c.Items {
		if item.IsOpen {
			parts = append(parts, strings.Join(append(item.Under, item.Text), " > "))
		}
	}
	for _, doubt := range c.Doubts {
		parts = append(parts, fmt.Sprint("?", doubt.Line))
	}
	return strings.Join(parts, " | ")
}

// In these, ´ stands for a backtick.
var cases = map[string]struct{ source, want string }{
	"markers":      {"- [ ] a\n* [ ] b\n+ [ ] c\n1. [ ] d\n2) [ ] e\n\n• [ ] f", "a | b | c | d | e | f"},
	"boxes":        {"- [] a\n-[ ] b\n- [ ]c\n- [  ] d\n-\t[ ]\te\n- [\u00a0] f\n- \\[ \\] g\n- [ ]", "a | b | c | d | e | f | g"},
	"no marker":    {"[ ] a\n[x] b\n[ ] c\n  more", "a | c\nmore"},
	"ticks":        {"- [x] a\n- [X] b\n- [ x] c\n- [-] d\n- [/] e\n- [ ] f", "f | ?5"},
	"no boxes":     {"- [x](http://a)\n- []byte is slow\n- [1] a\n- see [ ] b\n[ ]: http://a", ""},
	"links":        {"- [ ] [a](b) and ´c´\n- [ ] see [the spec][S]\n\n[s]: http://a", "[a](b) and ´c´ | see [the spec][S]\n\n[s]: http://a"},
	"line breaks":  {"\ufeff- [ ] a\r\n  b\r\n- [ ] c\r- [ ] d", "a\nb | c | d"},
	"colours":      {"\x1b[31m- [ ] é\x1b[0m\n\tb", "é\nb"},
	"wrapped":      {"- [ ] a\n      b\n- [ ] c\nd\n\nProse", "a\nb | c\nd"},
	"text below":   {"- [ ]\n  a", "a"},
	"two spaces":   {"- [ ] a\n  - [x] b\n    - [ ] c\n\n  d\n- [ ] e", "a\n- [x] b\n  - [ ] c\n\nd | e"},
	"four spaces":  {"- [ ] a\n    - [ ] b\n        c\n- [ ] d", "a\n- [ ] b\n    c | d"},
	"tabs":         {"- [ ] a\n\t- b\n\t\t- c\n- [ ] d", "a\n- b\n\t- c | d"},
	"under 1.":     {"1. [ ] a\n  - [ ] b\n\n  c\n2. [ ] d", "a\n- [ ] b\n\nc | d"},
	"ragged":       {"- [ ] a\n - [ ] b\n- [ ] c", "a | b | c"},
	"all indented": {"  - [ ] a\n    - b\n  - [ ] c", "a\n- b | c"},
	"own fence":    {"- [ ] a\n  ´´´\n  - [ ] b\n\n  # c\n  ´´´\n- [ ] d", "a\n´´´\n- [ ] b\n\n# c\n´´´ | d"},
	"fences":       {"´´´\n- [ ] a\n´´´\n- [ ] b\n~~~md\n- [ ] c\n~~~\n<pre>\n- [ ] d\n</pre>", "b"},
	"comments":     {"<!--\n- [ ] a\n\n-->\n- [ ] b <!-- c -->\n  <!-- - [ ] d -->\n- [ ] ´<!-- e -->´\n<!-- open\n- [ ] f", "b | ´<!-- e -->´"},
	"not taken":    {"Like so:\n\n    - [ ] a\n\n> - [ ] b\n> - [x] c", "?3 | ?5"},
	"front matter": {"---\nlist: |\n  - [ ] a\n---\n- [ ] b", "b"},
	"two rules":    {"---\n- [ ] a\n---\n- [ ] b", "a | b"},
	"headings":     {"# T\n- [ ] a\n## H\n### I\n- [ ] b\n\nJ\n---\n- [ ] c", "a | H > I > b | J > c"},
	"no title":     {"# G\n- [ ] a\n# H\n- [ ] a", "G > a | H > a"},
	"labels":       {"**G**\n- [ ] a\nH:\n- [ ] b\n\nI:\n\t- [ ] c\n## J\n- [ ] d", "G > a | H > b | I > c | J > d"},
	"details":      {"<details>\n<summary>G</summary>\n- [ ] a\n</details>", "G > a"},
	"plain bullet": {"- G:\n  - [ ] a\n    b\n  - H\n    - [ ] c\n- I", "G > a\nb | G > H > c"},
	"done parent":  {"- [x] a\n  - [ ] b\n- [ ] c", "c | ?2"},
	"struck": {
		"- [ ] ~~a~~\n- ~~[ ] b~~\n- [ ] ~~c~~ (dropped)\n- [ ] <del>d</del>\n- [ ] ~~e\n  f~~\n- ~~G~~\n  - [ ] h\n- [ ] ~~Drop~~ Rename it\n- [ ] ~/a",
		"~~Drop~~ Rename it | ~/a",
	},
}

func TestParse(t *testing.T) {
	for name, c := range cases {
		got := show(Parse(strings.ReplaceAll(c.source, "´", "`")))
		if want := strings.ReplaceAll(c.want, "´", "`"); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
