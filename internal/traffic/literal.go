package traffic

import (
	"encoding/json"
	"iter"
	"strings"
)

// literal is a JSON string in a body, without its quotes.
type literal struct {
	// key is the name of the field whose value the string is, or "".
	key   string
	start int
	raw   string
}

// literals finds the strings in JSON or in a stream of JSON, even if the text is cut.
func literals(body string) iter.Seq[literal] {
	return func(yield func(literal) bool) {
		previous := ""
		for at := 0; at < len(body); {
			gap := strings.IndexByte(body[at:], '"')
			if gap < 0 {
				return
			}
			found := literal{start: at + gap + 1}
			if strings.TrimSpace(body[at:at+gap]) == ":" {
				found.key = previous
			}
			end := found.start
			for ; end < len(body) && body[end] != '"' && body[end] != '\n'; end++ {
				if body[end] == '\\' {
					end++
				}
			}
			found.raw = body[found.start:min(end, len(body))]
			if !yield(found) {
				return
			}
			previous = found.raw
			at = end + 1
		}
	}
}

// text undoes the escapes, if they are valid.
func (l literal) text() string {
	text := l.raw
	if strings.Contains(text, `\`) {
		_ = json.Unmarshal([]byte(`"`+l.raw+`"`), &text)
	}
	return text
}

// escape returns text as a JSON string, without the quotes.
func escape(text string) string {
	quoted := toJSON(text)
	return quoted[1 : len(quoted)-1]
}
