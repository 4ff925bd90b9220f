package browser

import (
	"regexp"
	"strings"
)

// The last endSize bytes of a response's letters are looked for in the last footerSize bytes of
// the page's, since a page may add a footer to a reply.
const (
	endSize    = 24
	footerSize = 200
)

var (
	jsonField    = regexp.MustCompile(`"([^"\\]*)": ?"((?:[^"\\]|\\.)*)"`)
	eventFraming = regexp.MustCompile(`(?m)^(?:data:|(?:event|id|retry)?:.*)|\[DONE\]`)
)

// lettersOnly keeps only letters and digits, which are the same however a stream splits a text.
func lettersOnly(text string) string { return strings.ReplaceAll(normalize(text), " ", "") }

// responseTexts returns the texts in a response that may be the reply, as letters only. They are
// the response itself without the framing of server-sent events, and the joined values of each JSON field.
func responseTexts(response string) []string {
	fields := map[string]string{"": eventFraming.ReplaceAllString(response, "")}
	for _, field := range jsonField.FindAllStringSubmatch(response, -1) {
		fields[field[1]] += field[2]
	}
	var texts []string
	for _, text := range fields {
		texts = append(texts, lettersOnly(text))
	}
	return texts
}

// showsEnd reports whether the letters that a page shows end as one of a response's texts does.
func showsEnd(shown string, texts []string) bool {
	if shown == "" {
		return false
	}
	footer := lastBytes(shown, footerSize)
	for _, text := range texts {
		if text == shown || len(text) >= endSize && strings.Contains(footer, lastBytes(text, endSize)) {
			return true
		}
	}
	return false
}

func lastBytes(text string, size int) string { return text[max(0, len(text)-size):] }
