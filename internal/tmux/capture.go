package tmux

import (
	"slices"
	"strconv"
	"strings"
)

const captureBuffer = "crux-capture"

// capture runs capture-pane with flags and, in the same step, expands format into status.
func (p *Pane) capture(format string, flags ...string) (lines []string, status string, err error) {
	capture := slices.Concat([]string{"capture-pane", "-t", p.ID}, flags)
	describe := command("display", "-p", "-t", p.ID, format)
	// Up to 3.5, tmux never frees a capture that it prints to a control client. It does free a buffer.
	buffered := p.conn.isVersion("3.2", "3.3", "3.4", "3.5")
	if buffered {
		lines, err = p.conn.runAfter(command(append(capture, "-b", captureBuffer)...),
			command("show-buffer", "-b", captureBuffer), command("delete-buffer", "-b", captureBuffer), describe)
	} else {
		lines, err = p.conn.run(command(append(capture, "-p")...), describe)
	}
	if err != nil {
		return nil, "", paneError(err)
	}
	status = lines[len(lines)-1]
	lines = lines[:len(lines)-1]
	if last := len(lines) - 1; buffered && last > 0 && lines[last] == "" {
		lines = lines[:last]
	}
	if p.conn.isVersion("3.2", "3.3") {
		for i, line := range lines {
			lines[i] = unescape(line)
		}
	}
	return lines, status, nil
}

// unescape undoes the C escapes that show-buffer makes before tmux 3.4.
func unescape(line string) string {
	var text []byte
	for {
		at := strings.IndexByte(line, '\\')
		if at < 0 && text == nil {
			return line
		}
		if at < 0 {
			return string(append(text, line...))
		}
		text = append(text, line[:at]...)
		if value, _, rest, err := strconv.UnquoteChar(line[at:], 0); err == nil {
			text = append(text, byte(value))
			line = rest
		} else {
			end := min(at+2, len(line)) // as in \$
			text = append(text, line[at+1:end]...)
			line = line[end:]
		}
	}
}
