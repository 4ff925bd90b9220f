package mcp

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

var footer = regexp.MustCompile(`\n\[\d+ more bytes; go on with offset (\d+): call wait \{"id":"m1","offset":\d+\}\]$`)

var waitForM1 = toolCall{"wait", map[string]any{"id": "m1"}}

// readPages follows the footers, as a model does.
func readPages(t *testing.T, produce func() string) (pages []string) {
	t.Helper()
	var p pager
	for offset := 0; ; {
		page, err := p.page(waitForM1, offset, func() (string, error) { return produce(), nil })
		if err != nil {
			t.Fatal(err)
		}
		encoded, _ := json.Marshal(page)
		if lines := strings.Count(page, "\n"); len(encoded) > 31_000 || lines > 1_600 || !utf8.ValidString(page) {
			t.Fatalf("the page at %d has %d bytes as JSON and %d lines, or splits a character", offset, len(encoded), lines)
		}
		found := footer.FindStringSubmatch(page)
		if found == nil {
			return append(pages, page)
		}
		pages = append(pages, strings.TrimSuffix(page, found[0]))
		offset, _ = strconv.Atoi(found[1])
	}
}

func TestPagesFitAndAddUpToTheResult(t *testing.T) {
	pieces := []string{"a", "word ", "\n", `"\`, "日本語", "🙂", "\x1b", "<&>", "\u2028", strings.Repeat("long", 3000)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		some := []string{pieces[random.IntN(len(pieces))], pieces[random.IntN(len(pieces))], pieces[random.IntN(len(pieces))]}
		var text strings.Builder
		for size := random.IntN(100_000); text.Len() < size; {
			text.WriteString(some[random.IntN(len(some))])
		}
		if got := strings.Join(readPages(t, text.String), ""); got != text.String() {
			t.Fatalf("the pages of %d bytes of %.10q add up to %d", text.Len(), some, len(got))
		}
	}
}

func TestPagesAreOfTheResultAsItWasAtTheFirst(t *testing.T) {
	first := strings.Repeat("m1 is delivered\n", 5000)
	next := first
	pages := readPages(t, func() string {
		text := next
		next = strings.ReplaceAll(next, "delivered", "done")
		return text
	})
	if strings.Join(pages, "") != first || !strings.HasSuffix(pages[0], "\n") {
		t.Fatal("the pages mix two results, or split a line")
	}
}

func TestAnOffsetOfTheModelsOwn(t *testing.T) {
	for offset, want := range map[int]string{-1: "negative", 6: "ends before", 4: "本", 3: "本"} {
		got, err := new(pager).page(waitForM1, offset, func() (string, error) { return "日本", nil })
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || !utf8.ValidString(got) {
			t.Errorf("the offset %d gives %q, want %q", offset, got, want)
		}
	}
}
