package browser

import (
	"regexp"
	"strings"
)

// How many bytes of a response's last letters are looked for, and in how many of a text's. A page may add a footer.
const (
	endSize    = 24
	footerSize = 200
)

var (
	jsonField    = regexp.MustCompile(`"([^"\\]*)": ?"((?:[^"\\]|\\.)*)"`)
	eventFraming = regexp.MustCompile(`(?m)^(?:data:|(?:event|id|retry)?:.*)|\[DONE\]`)
)

// lettersOnly leaves what a text has in common with its pieces in a stream.
func lettersOnly(text string) string { return strings.ReplaceAll(normalize(text), " ", "") }

// endsAs reports that a response's prose ends as the text with these letters does.
// The prose is the response itself, or all values of one JSON field.
func endsAs(response, text string) bool {
	fields := map[string]string{"": eventFraming.ReplaceAllString(response, "")}
	for _, field := range jsonField.FindAllStringSubmatch(response, -1) {
		fields[field[1]] += field[2]
	}
	for _, prose := range fields {
		prose = lettersOnly(prose)
		if len(prose) >= endSize && strings.Contains(lastBytes(text, footerSize), lastBytes(prose, endSize)) || prose == text && text != "" {
			return true
		}
	}
	return false
}

func lastBytes(text string, size int) string { return text[max(0, len(text)-size):] }
