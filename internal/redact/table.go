package redact

import "strings"

// maxRowLength bounds the lines that are read as a Markdown table.
const maxRowLength = 1024

// isTableSeparator reports whether a row is the dashes under a table's heading. A line number may precede them.
func isTableSeparator(row string) bool {
	return strings.Contains(row, "|") && strings.Contains(row, "--") &&
		strings.Trim(row[strings.IndexAny(row, "|-"):], "|-: \t"+filler) == ""
}

// isTableHeading reports whether an offset is in a table's heading, where the next cell is another name and not a value.
func (s scanner) isTableHeading(at int) bool {
	below := s.skip(at+len(s.lineAfter(at, maxRowLength)), isSpace)
	return isTableSeparator(s.lineAfter(below, maxRowLength))
}

// tableSecrets finds the cells under a heading such as "Password".
func (s scanner) tableSecrets() (spans [][2]int) {
	if !strings.Contains(s.text, "--") || !strings.Contains(s.text, "|") {
		return nil
	}
	var above string
	var headings []label
	for at := 0; at < len(s.text); {
		row := s.lineAfter(at, maxRowLength)
		switch {
		case !strings.Contains(row, "|"):
			headings = nil
		case isTableSeparator(row):
			headings = headingLabels(above)
		default:
			spans = append(spans, s.cellSecrets(at, row, headings)...)
		}
		above = row
		at = s.skip(at+len(row), isSpace)
	}
	return spans
}

func headingLabels(heading string) (labels []label) {
	for name := range strings.SplitSeq(heading, "|") {
		// Only a column of passwords is sure. One of "tokens" or "keys" is mostly about a language or a keyboard.
		l := label{kind: kindOf(name), name: name, separator: "|"}
		l.hasMarkup = l.kind == password
		labels = append(labels, l)
	}
	return labels
}

func (s scanner) cellSecrets(at int, row string, headings []label) (spans [][2]int) {
	for _, l := range headings {
		cell, rest, more := strings.Cut(row, "|")
		l.valueStart = at + len(cell) - len(strings.TrimLeft(cell, " \t"))
		if l.kind != harmless {
			span, ok := s.valueOf(l)
			if ok && (l.hasMarkup || looksLikePassword(s.text[span[0]:span[1]])) {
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
