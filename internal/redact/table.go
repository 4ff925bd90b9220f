package redact

import "strings"

// longestRow bounds the lines that are read as a Markdown table.
const longestRow = 1024

// isRule reports the row under a table's heading. What leads it may be a line number.
func isRule(row string) bool {
	return strings.Contains(row, "|") && strings.Contains(row, "--") && strings.Trim(row[strings.IndexAny(row, "|-"):], "|-: \t"+filler) == ""
}

// headsTable reports that a place is in a table's heading, where the next cell is another name.
func (v view) headsTable(at int) bool {
	below := v.skip(at+len(v.lineAfter(at, longestRow)), isSpace)
	return isRule(v.lineAfter(below, longestRow))
}

// columns finds the cells under a heading such as "Password".
func (v view) columns() (spans [][2]int) {
	if !strings.Contains(v.text, "--") || !strings.Contains(v.text, "|") {
		return nil
	}
	var above string
	var headings []label
	for at := 0; at < len(v.text); {
		row := v.lineAfter(at, longestRow)
		switch {
		case !strings.Contains(row, "|"):
			headings = nil
		case isRule(row):
			headings = labelsOf(above)
		default:
			spans = append(spans, v.cells(at, row, headings)...)
		}
		above = row
		at = v.skip(at+len(row), isSpace)
	}
	return spans
}

func labelsOf(heading string) (labels []label) {
	for name := range strings.SplitSeq(heading, "|") {
		// A table of tokens or keys is mostly one of a language or a keyboard.
		l := label{kind: kindOf(name), name: name, sign: "|"}
		l.marked = l.kind == password
		labels = append(labels, l)
	}
	return labels
}

func (v view) cells(at int, row string, headings []label) (spans [][2]int) {
	for _, l := range headings {
		cell, rest, more := strings.Cut(row, "|")
		l.value = at + len(cell) - len(strings.TrimLeft(cell, " \t"))
		if l.kind != harmless {
			if span, ok := v.valueOf(l); ok && (l.marked || looksMadeUp(v.text[span[0]:span[1]])) {
				spans = append(spans, span)
			}
		}
		if !more {
			break
		}
		row = rest
		at += len(cell) + 1
	}
	return spans
}
