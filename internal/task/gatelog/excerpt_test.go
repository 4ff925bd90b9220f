package gatelog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

var errExit = errors.New("exit status 1")

// excerptOf writes in pieces of an odd size, which split lines, characters and escapes.
func excerptOf(t *testing.T, output string) string {
	t.Helper()
	w := Create("", "test", "make test")
	for at := 0; at < len(output); at += 1021 {
		fmt.Fprint(w, output[at:min(at+1021, len(output))])
	}
	excerpt := w.End(errExit)
	if len(excerpt) > maxExcerpt+100 || !utf8.ValidString(excerpt) || strings.ContainsAny(excerpt, "\x1b\r") {
		t.Fatalf("an unfit excerpt of %d bytes: %q", len(excerpt), excerpt)
	}
	return excerpt
}

func wantContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.7000s", part, text)
		}
	}
}

func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

// A fixture has the lines that its excerpt must hold, and then a tool's output, in
// which "150× TEXT" stands for so many lines.
func TestExcerptHasTheCause(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	// Later output keeps the cause out of the excerpt's tail.
	later := numbered(200, "[%d] built error_page.js, failover.js\n")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			fixture, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			wanted, packed, _ := strings.Cut(string(fixture), "\n-- output --\n")
			var output strings.Builder
			for line := range strings.Lines(packed) {
				count, repeated, _ := strings.Cut(line, "× ")
				if n, err := strconv.Atoi(count); err == nil {
					line = strings.Repeat(repeated, n)
				}
				output.WriteString(line)
			}
			wantContains(t, excerptOf(t, output.String()), strings.Split(wanted, "\n")...)
			wantContains(t, excerptOf(t, later+output.String()+later), strings.Split(wanted, "\n")...)
		})
	}
}

func TestShortOutputIsSentWhole(t *testing.T) {
	long := strings.Repeat("é", 2500)
	for output, want := range map[string]string{
		"":                                     "",
		"ok a\n\n" + long:                      "ok a\n\n" + long + "\n",
		"\x1b[31mred\x1b[0m\r\n\x1b]0;x\abell": "red\nbell\n",
		"10%\r50%\r100%\r\nerror: no\rdone\r":  "100%\nerror: no\ndone\n",
	} {
		if got := excerptOf(t, output); got != want+"(exit status 1)" {
			t.Errorf("%q gave %q", output, got)
		}
	}
}

func TestExcerptLeavesRepetitionOut(t *testing.T) {
	excerpt := excerptOf(t, numbered(5000, "%d\n")+"it.bad is broken\n")
	wantContains(t, excerpt, "5000\nit.bad is broken\n(exit status 1)", gapMark)
	if strings.Contains(excerpt, "\n100\n") {
		t.Error(excerpt)
	}
	// A line needs no keyword if it is the only one that differs.
	noise := numbered(3000, "case %d holds\n")
	wantContains(t, excerptOf(t, noise+"the basket is one short\n"+noise), "the basket is one short")
}

func TestExcerptOfAHugeLine(t *testing.T) {
	filler := strings.Repeat("é{a:1},", 40_000)
	wantContains(t, excerptOf(t, filler+"TypeError: basket is null"+filler+"end"), "TypeError: basket is null", "end\n")
}

func TestExcerptOfManyFailuresHasTheFirst(t *testing.T) {
	wantContains(t, excerptOf(t, numbered(20_000, "--- FAIL: TestCase%d\n    a_test.go:4: no database\n")), "--- FAIL: TestCase1\n    a_test.go:4: no database")
}
