package gatelog

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"crux/pkg/types"
)

const (
	// maxLineLength is the length above which a line is emitted in pieces.
	maxLineLength = 64 << 10
	// maxSecretLength is how much of such a line is held back, because a secret may have started
	// there.
	maxSecretLength = 4 << 10
)

// splitter turns a program's output into lines without secrets or terminal escapes.
type splitter struct {
	mask func(string) string
	// emit receives each line with its newline, or a piece of a long line.
	emit func(string)

	pending []byte
	// current is the text before the last carriage return. The next text may overwrite it, as in a
	// progress bar.
	current string
}

func (s *splitter) write(p []byte) {
	for {
		at := bytes.IndexAny(p, "\r\n")
		if at < 0 {
			break
		}
		s.pending = append(s.pending, p[:at]...)
		s.endSegment()
		if p[at] == '\n' {
			s.emit(s.current + "\n")
			s.current = ""
		}
		p = p[at+1:]
	}
	s.pending = append(s.pending, p...)
	if len(s.pending) > maxLineLength {
		s.emitPiece()
	}
}

func (s *splitter) endSegment() {
	if text := s.clean(s.pending); text != "" {
		s.dropCurrent()
		s.current = text
	}
	s.pending = s.pending[:0]
}

// dropCurrent discards a progress line that is being overwritten. If the line looks like an error,
// it is emitted instead.
func (s *splitter) dropCurrent() {
	if s.current == "" {
		return
	}
	if weight, _ := weighLine(s.current); weight >= errorWeight {
		s.emit(s.current + "\n")
	}
	s.current = ""
}

// emitPiece emits the start of a long line. It tries to cut where no secret, character or escape
// sequence is split.
func (s *splitter) emitPiece() {
	s.dropCurrent()
	cut := len(s.pending) - maxSecretLength
	for range 16 {
		before := s.pending[cut-maxSecretLength : cut]
		after := s.pending[cut:]
		if utf8.RuneStart(after[0]) && s.clean(before)+s.clean(after) == s.clean(s.pending[cut-maxSecretLength:]) {
			break
		}
		cut -= 257
	}
	s.emit(s.clean(s.pending[:cut]))
	s.pending = s.pending[:copy(s.pending, s.pending[cut:])]
}

// unfinished returns the last line so far, if it is short.
func (s *splitter) unfinished() string {
	if len(s.pending) == 0 || len(s.pending) > maxSecretLength {
		return s.current
	}
	return s.clean(s.pending)
}

func (s *splitter) flush() {
	s.endSegment()
	if s.current != "" {
		s.emit(s.current + "\n")
	}
	s.current = ""
}

func (s *splitter) clean(raw []byte) string { return s.mask(stripControls(string(raw))) }

// stripControls removes escape sequences and control characters, so that the text is safe to print.
func stripControls(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' || r > '~' }) {
		return text
	}
	return types.StripControls(ansi.Strip(strings.ToValidUTF8(text, "\uFFFD")))
}
