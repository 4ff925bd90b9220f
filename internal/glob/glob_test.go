package glob

import (
	"slices"
	"strings"
	"testing"
)

var matchCases = []struct{ pattern, covered, others string }{
	{"src/**", "src/a.go src/b/c.go", "srcs/a.go a/src/b.go"},
	{"src/", "src/a.go src/b/c.go", "src.go"},
	{"src", "src src/a.go src/b/c.go", "src.go"},
	{"src/*", "src/a.go src/b/c.go", "a.go"},
	{"./src//a.go", "src/a.go", "src/b.go"},
	{"*.go", "a.go .a.go", "src/a.go a.md"},
	{"**/*_test.go", "a_test.go src/b/a_test.go", "a.go ../a_test.go"},
	{"{src,docs/}", "src/a.go docs/a.md", "a.go"},
	{"src/*.{ts, tsx}", "src/a.ts src/a.tsx", "src/a.js"},
	{"{a,b/{c,d}}.go", "a.go b/d.go", "b.go"},
	{"app/[id]/page.tsx", "app/[id]/page.tsx", "app/id/page.tsx"},
	{"app/(shop)/[[...slug]]/*.tsx", "app/(shop)/[[...slug]]/page.tsx", "app/(shop)/page.tsx"},
	{`app/\[id\]/**`, "app/[id]/page.tsx", "app/i/page.tsx"},
	{"v[0-9].txt", "v1.txt", "va.txt"},
	{"{{name}}/a.py", "{{name}}/a.py", "name/a.py"},
	{".", "a.go src/a.go", "../a.go"},
	{"../shared", "../shared/a.go", "shared/a.go ../../shared/a.go"},
	{"dökü/?.md", "dökü/é.md", "dökü/ab.md"},
}

func TestMatch(t *testing.T) {
	for _, c := range matchCases {
		if err := Validate(c.pattern); err != nil {
			t.Error(err)
		}
		covered := strings.Fields(c.covered)
		for _, file := range append(strings.Fields(c.others), covered...) {
			want := slices.Contains(covered, file)
			if got := Compile([]string{"other", c.pattern}).Match(file); got != want {
				t.Errorf("Match(%q, %q) = %v", c.pattern, file, got)
			}
		}
	}
}

func TestValidateRefusesMistakes(t *testing.T) {
	for pattern, want := range map[string]string{
		" ":                         "empty",
		"a\nb":                      "line break",
		"/home/me/src":              "absolute",
		"~/src":                     "absolute",
		"!gen/**":                   "leave files out",
		"src/[a":                    "not closed",
		"src/{a":                    "not closed",
		"b}.go":                     "not closed",
		`src\`:                      "not closed",
		strings.Repeat("{a,b}", 40): "alternatives",
	} {
		if err := Validate(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Validate(%q) = %v, want %q", pattern, err, want)
		}
	}
}

func TestSplitKeepsBraces(t *testing.T) {
	got := Split(`src/{a,b}.go, my docs,a\,b`)
	if want := []string{"src/{a,b}.go", "my docs", `a\,b`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOverlaps(t *testing.T) {
	for pair, want := range map[string]bool{
		"src/** src/a.go":                  true,
		"src ./src/b/":                     true,
		"src/**/*.go src/api/**":           true,
		"src/a*.go src/*b.go":              true,
		"**/*.go docs":                     true,
		"{a,b}.go {b,c}.go":                true,
		"Shop.Tests Shop.Tests/Cart.cs":    true,
		"app/[id]/page.tsx app/*/page.tsx": true,
		"[a-m]*.go [k-z]*.go":              true,
		"[!a].go [!b].go":                  true,
		"src srcs":                         false,
		"src/*.go src/*.md":                false,
		"**/*.go **/*.md":                  false,
		"**/*.go README.md":                false,
		"*.md src/**":                      false,
		"src/a*.go src/b*.go":              false,
		"{a,b}.go {c,d}.go":                false,
		"[a-f]*.go [k-z]*.go":              false,
		"app/[id]/a.tsx app/[id]/b.tsx":    false,
		"** ../shared":                     false,
	} {
		patterns := strings.Fields(pair)
		a := Compile(patterns[:1])
		b := Compile(patterns[1:])
		if a.Overlaps(b) != want || b.Overlaps(a) != want {
			t.Errorf("%s: overlap should be %v", pair, want)
		}
	}
}

func TestPatternsThatCoverOneFileOverlap(t *testing.T) {
	for _, a := range matchCases {
		for _, b := range matchCases {
			other := Compile([]string{b.pattern})
			if slices.ContainsFunc(strings.Fields(a.covered), other.Match) && !Compile([]string{a.pattern}).Overlaps(other) {
				t.Errorf("%s and %s do not overlap", a.pattern, b.pattern)
			}
		}
	}
}
