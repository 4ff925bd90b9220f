package types

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// escapePattern matches a CSI sequence (parameters and final byte captured), an OSC
// sequence such as a hyperlink, or a change of character set.
var escapePattern = regexp.MustCompile(`^(?:\x1b\[([0-?]*)[ -/]*([@-~])|\x1b\][^\a\x1b]*(?:\a|\x1b\\)|\x1b[()][0-~]|[\x0e\x0f\x1b])`)

// ParseScreen reads a capture of a pane, plain or as `tmux capture-pane -e`
// gives it. A style lasts until it is changed, across lines too.
func ParseScreen(capture string) Screen {
	var screen Screen
	var style Style
	for row := range strings.Lines(capture) {
		screen.Lines = append(screen.Lines, parseLine(strings.TrimRight(row, "\r\n"), &style))
	}
	return screen
}

func parseLine(row string, style *Style) Line {
	var line Line
	var text strings.Builder
	for row != "" {
		end := strings.IndexAny(row, "\x1b\x0e\x0f")
		if end == 0 {
			match := escapePattern.FindStringSubmatch(row)
			if match[2] == "m" {
				style.apply(match[1])
			}
			row = row[len(match[0]):]
			continue
		}
		if end < 0 {
			end = len(row)
		}
		line.Spans = append(line.Spans, Span{Text: row[:end], Style: *style})
		text.WriteString(row[:end])
		row = row[end:]
	}
	line.Text = text.String()
	return line
}

// apply changes the style by the parameters of one SGR sequence.
func (s *Style) apply(parameters string) {
	var codes []int
	for field := range strings.SplitSeq(parameters, ";") {
		code, err := strconv.Atoi(field)
		if err != nil && field != "" {
			continue // the colon forms are underline styles, which no rule reads
		}
		codes = append(codes, code)
	}
	for len(codes) > 0 {
		code := codes[0]
		codes = codes[1:]
		switch {
		case code == 0:
			*s = Style{}
		case code == 1:
			s.Bold = true
		case code == 2:
			s.Dim = true
		case code == 22:
			s.Bold = false
			s.Dim = false
		case code == 7 || code == 27:
			s.Reverse = code == 7
		case code == 38:
			s.Foreground, codes = extendedColor(codes)
		case code == 48:
			s.Background, codes = extendedColor(codes)
		case code == 58:
			_, codes = extendedColor(codes)
		case code/10 == 3 || code/10 == 9:
			s.Foreground = basicColor(code)
		case code/10 == 4 || code/10 == 10:
			s.Background = basicColor(code)
		}
	}
}

func basicColor(code int) Color {
	index := code % 10
	if index > 7 {
		return ""
	}
	if code >= 90 {
		index += 8
	}
	return Color(strconv.Itoa(index))
}

func extendedColor(codes []int) (color Color, rest []int) {
	switch {
	case len(codes) >= 2 && codes[0] == 5:
		return Color(strconv.Itoa(codes[1])), codes[2:]
	case len(codes) >= 4 && codes[0] == 2:
		return Color(fmt.Sprintf("#%02x%02x%02x", codes[1], codes[2], codes[3])), codes[4:]
	}
	return "", nil
}
