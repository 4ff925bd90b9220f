package redact

import (
	"iter"
	"slices"
	"strings"
)

// A private key is found as the long runs of base64 next to its markers, whatever lies between
// them: line numbers, a diff's signs, escapes, the quotes of a program. Either marker is
// enough, since a key may have been cut.

const (
	// A key's first line is at least so long, which few names are, and a later one that is cut.
	firstKeyLine, laterKeyLine = 40, 16
	// keyGap is the most that lies between two of its lines, such as headers or a log's prefix.
	keyGap = 200
)

var markerStart = lazy(`(BEGIN|END) [A-Z0-9 ]{0,30}$`)

type marker struct {
	start, end int
	begins     bool
}

func markers(text string) (found []marker) {
	const words = "PRIVATE KEY"
	done := 0
	for at := range places(text, words) {
		from := max(at-40, done)
		if start := markerStart().FindStringIndex(text[from:at]); start != nil {
			done = at + len(words)
			found = append(found, marker{from + start[0], done, text[from+start[0]] == 'B'})
		}
	}
	return found
}

func (v view) privateKeys() (spans [][2]int) {
	found := markers(v.text)
	for i, m := range found {
		from, to := 0, len(v.text)
		if i > 0 {
			from = found[i-1].end
		}
		if i+1 < len(found) {
			to = found[i+1].start
		}
		if m.begins {
			spans = append(spans, v.keyAfter(m.end, to)...)
		} else {
			spans = append(spans, v.keyBefore(from, m.start)...)
		}
	}
	return spans
}

// keyAfter returns the lines of the key that starts at from.
func (v view) keyAfter(from, to int) (lines [][2]int) {
	least := firstKeyLine
	for run := range v.base64Runs(from, to) {
		if run[0]-from > keyGap {
			break
		}
		if line := v.text[run[0]:run[1]]; len(line) >= least || looksRandom(line) && hasDigit(line) {
			lines = append(lines, run)
			from = run[1]
			least = laterKeyLine
		}
	}
	return lines
}

// keyBefore returns the lines of the key that ends at to, the last of which can be short.
func (v view) keyBefore(from, to int) (lines [][2]int) {
	var short [][2]int
	for _, run := range slices.Backward(slices.Collect(v.base64Runs(from, to))) {
		switch {
		case to-run[1] > keyGap:
			return lines
		case run[1]-run[0] >= firstKeyLine:
			lines = append(append(lines, short...), run)
			to = run[0]
			short = nil
		case lines == nil && endsKey(v.text[run[0]:run[1]]):
			short = append(short, run)
		}
	}
	return lines
}

// endsKey reports a run that is not just a number or a word.
func endsKey(run string) bool {
	return len(run) >= 2 && run != strings.ToLower(run) || strings.HasSuffix(run, "=")
}

func isBase64(c byte) bool { return isLetter(c) || isDigit(c) || c == '+' || c == '/' || c == '=' }

// base64Runs takes an escaped slash as part of a run, and the letter of any other escape as part of none.
func (v view) base64Runs(from, to int) iter.Seq[[2]int] {
	return func(yield func([2]int) bool) {
		start := from
		for at := from; at <= to; at++ {
			if at < to && (isBase64(v.text[at]) || strings.HasPrefix(v.text[at:to], `\/`)) {
				continue
			}
			if at > start && !yield([2]int{start, at}) {
				return
			}
			if at+1 < to && v.text[at] == '\\' && isLetter(v.text[at+1]) {
				at++
			}
			start = at + 1
		}
	}
}
