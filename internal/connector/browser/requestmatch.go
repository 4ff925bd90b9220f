package browser

import (
	"bytes"
	"compress/gzip"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Match says how much of a text a request holds. It is empty for none.
type Match string

// A request holds the whole text, or only its start.
const (
	MatchWhole Match = "whole"
	MatchStart Match = "start"
)

// sampleSize is how many bytes of a text's start and of its end are looked for.
const sampleSize = 60

var (
	jsonEscape = regexp.MustCompile(`\\+(?:u[0-9a-fA-F]{4}|[nrt"/])`)
	urlEscape  = regexp.MustCompile(`%[0-9a-fA-F]{2}`)
)

// textMatcher finds a text in a request, whatever encoding and markup the page has given it.
type textMatcher struct {
	head, tail string
	length     int
}

func newTextMatcher(text string) *textMatcher {
	all := normalize(text)
	size := min(len(all), sampleSize)
	return &textMatcher{head: all[:size], tail: all[len(all)-size:], length: len(all)}
}

// describe returns the Request for a URL and a body, which may be compressed with gzip.
func (m *textMatcher) describe(url string, body []byte, state State) Request {
	if packed, err := gzip.NewReader(bytes.NewReader(body)); err == nil {
		body, _ = io.ReadAll(io.LimitReader(packed, bufferSize)) // a part will do
	}
	return Request{Carries: m.match(url + " " + string(body)), Opaque: !utf8.Valid(body), State: state}
}

func (m *textMatcher) match(request string) Match {
	all := normalize(request)
	start := strings.Index(all, m.head)
	minLength := m.length * 9 / 10
	switch {
	case strings.TrimSpace(m.head) == "":
		return ""
	// The length counts too, since a text that repeats itself has its last words earlier as well.
	case strings.Contains(all, m.tail) && len(all)-max(start, 0) >= minLength:
		return MatchWhole
	case start < 0:
		return ""
	// An editor may put its own markup between the last words.
	case containsInOrder(strings.Fields(m.tail), all[min(len(all), start+max(0, minLength-sampleSize)):]):
		return MatchWhole
	}
	return MatchStart
}

func containsInOrder(parts []string, text string) (found bool) {
	for _, part := range parts {
		_, text, found = strings.Cut(text, part+" ")
		if !found {
			break
		}
	}
	return found
}

// normalize undoes URL and JSON escapes, and keeps only the runs of letters and digits, with a space around each.
func normalize(text string) string {
	text = urlEscape.ReplaceAllStringFunc(text, func(escape string) string {
		value, _ := strconv.ParseUint(escape[1:], 16, 8) // the pattern has checked it
		return string([]byte{byte(value)})
	})
	runs := strings.FieldsFunc(unescape(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(runs, " ") + " "
}

// unescape undoes JSON's escapes, even where one JSON text is a string in another. Line ends and tabs become spaces.
func unescape(text string) string {
	return jsonEscape.ReplaceAllStringFunc(text, func(escape string) string {
		name := strings.TrimLeft(escape, `\`)
		switch name {
		case `"`, "/":
			return name
		case "n", "r", "t":
			return " "
		default:
			value, _ := strconv.ParseUint(name[1:], 16, 16) // the pattern has checked it
			return string(rune(value))
		}
	})
}
