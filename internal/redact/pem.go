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
	// minFirstKeyLine is the least length of a key's first line. Few names are that long.
	minFirstKeyLine = 40
	// minLaterKeyLine is the least length of a later line, which may have been cut.
	minLaterKeyLine = 16
	// maxKeyGap is how many bytes may lie between two lines of a key, such as headers or a log's prefix.
	maxKeyGap = 200
)

var markerStart = lazyRegexp(`(BEGIN|END) [A-Z0-9 ]{0,30}$`)

// marker is the "BEGIN … PRIVATE KEY" or "END … PRIVATE KEY" of a PEM block.
type marker struct {
	start, end int
	isBegin    bool
}

func findMarkers(text string) (found []marker) {
	const words = "PRIVATE KEY"
	done := 0
	for at := range indexes(text, words) {
		from := max(at-40, done)
		if start := markerStart().FindStringIndex(text[from:at]); start != nil {
			done = at + len(words)
			found = append(found, marker{from + start[0], done, text[from+start[0]] == 'B'})
		}
	}
	return found
}

func (s scanner) privateKeys() (spans [][2]int) {
	found := findMarkers(s.text)
	for i, m := range found {
		from := 0
		to := len(s.text)
		if i > 0 {
			from = found[i-1].end
		}
		if i+1 < len(found) {
			to = found[i+1].start
		}
		if m.isBegin {
			spans = append(spans, s.keyAfter(m.end, to)...)
		} else {
			spans = append(spans, s.keyBefore(from, m.start)...)
		}
	}
	return spans
}

// keyAfter returns the lines of the key that starts at from.
func (s scanner) keyAfter(from, to int) (lines [][2]int) {
	minLength := minFirstKeyLine
	for run := range s.base64Runs(from, to) {
		if run[0]-from > maxKeyGap {
			break
		}
		if line := s.text[run[0]:run[1]]; len(line) >= minLength || looksRandom(line) && hasDigit(line) {
			lines = append(lines, run)
			from = run[1]
			minLength = minLaterKeyLine
		}
	}
	return lines
}

// keyBefore returns the lines of the key that ends at to, the last of which can be short.
func (s scanner) keyBefore(from, to int) (lines [][2]int) {
	var short [][2]int
	for _, run := range slices.Backward(slices.Collect(s.base64Runs(from, to))) {
		switch {
		case to-run[1] > maxKeyGap:
			return lines
		case run[1]-run[0] >= minFirstKeyLine:
			lines = append(append(lines, short...), run)
			to = run[0]
			short = nil
		case lines == nil && couldEndKey(s.text[run[0]:run[1]]):
			short = append(short, run)
		}
	}
	return lines
}

// couldEndKey reports whether a short run of base64 could be a key's last line, and is not just a number or a word.
func couldEndKey(run string) bool {
	return len(run) >= 2 && run != strings.ToLower(run) || strings.HasSuffix(run, "=")
}

func isBase64(c byte) bool { return isLetter(c) || isDigit(c) || c == '+' || c == '/' || c == '=' }

// base64Runs yields the runs of base64 between two offsets. An escaped slash is part of a run,
// and the letter of any other escape is not.
func (s scanner) base64Runs(from, to int) iter.Seq[[2]int] {
	return func(yield func([2]int) bool) {
		start := from
		for at := from; at <= to; at++ {
			if at < to && (isBase64(s.text[at]) || strings.HasPrefix(s.text[at:to], `\/`)) {
				continue
			}
			if at > start && !yield([2]int{start, at}) {
				return
			}
			if at+1 < to && s.text[at] == '\\' && isLetter(s.text[at+1]) {
				at++
			}
			start = at + 1
		}
	}
}
