package describe

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

func FuzzBody(f *testing.F) {
	for text := range agentTexts {
		f.Add(text)
	}
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	unlinked := regexp.MustCompile(`(?s)<code.*?</code>|<a .*?</a>|<img [^>]*>`)
	mention := regexp.MustCompile(`(^|[\s>(])@\w`)
	f.Fuzz(func(t *testing.T, text string) {
		body := Body(Task{ID: "a", Agent: "b", Description: text, Summary: text, Rounds: 1, Issue: 7})
		var page bytes.Buffer
		if err := markdown.Convert([]byte(body), &page); err != nil {
			t.Fatal(err)
		}
		isWhole := strings.Count(body, markerPrefix) == 2 && strings.Count(page.String(), "<!--") == 2 &&
			strings.Contains(page.String(), beginMarker+"\n<h3>") && strings.HasSuffix(page.String(), "<p>Closes #7</p>\n"+endMarker)
		if !isWhole || mention.Match(unlinked.ReplaceAll(page.Bytes(), nil)) {
			t.Errorf("%q gives:\n%s", text, &page)
		}
	})
}
