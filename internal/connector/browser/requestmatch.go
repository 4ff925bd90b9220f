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

// Match is how much of a text a request holds, or empty for none.
type Match string

// The shares of a text.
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

// textMatcher finds a text in a request, whatever its encoding and its markup.
type textMatcher struct {
	head, tail string
	length     int
}

func newTextMatcher(text string) *textMatcher {
	all := normalize(text)
	size := min(len(all), sampleSize)
	return &textMatcher{head: all[:size], tail: all[len(all)-size:], length: len(all)}
}

// describe tells how much of the text a request holds.
func (w *textMatcher) describe(url string, body []byte, state State) Request {
	if packed, err := gzip.NewReader(bytes.NewReader(body)); err == nil {
		body, _ = io.ReadAll(io.LimitReader(packed, bufferSize)) // a part will do
	}
	return Request{Carries: w.match(url + " " + string(body)), Opaque: !utf8.Valid(body), State: state}
}

func (w *textMatcher) match(request string) Match {
	all := normalize(request)
	switch start := strings.Index(all, w.head); {
	case strings.TrimSpace(w.head) == "":
		return ""
	// A text may repeat itself, so that its end is also in a part of it.
	case strings.Contains(all, w.tail) && len(all)-max(start, 0) >= w.length*9/10:
		return MatchWhole
	case start < 0:
		return ""
	// An editor may put its own markup between the last words.
	case containsInOrder(strings.Fields(w.tail), all[min(len(all), start+max(0, w.length*9/10-sampleSize)):]):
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

// normalize leaves only letters and digits, with a space before and after each run of them.
func normalize(text string) string {
	text = urlEscape.ReplaceAllStringFunc(text, func(escape string) string {
		value, _ := strconv.ParseUint(escape[1:], 16, 8) // the pattern has checked it
		return string([]byte{byte(value)})
	})
	runs := strings.FieldsFunc(unescape(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(runs, " ") + " "
}

// unescape undoes JSON's escapes, also where one JSON text is a string in another.
func unescape(text string) string {
	return jsonEscape.ReplaceAllStringFunc(text, func(escape string) string {
		switch name := strings.TrimLeft(escape, `\`); name {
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
