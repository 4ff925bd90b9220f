package gatelog

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"crux/pkg/types"
)

const (
	// A longer line is passed on in pieces.
	longestLine = 64 << 10
	// longestSecret is how much of such a line is held back, as a secret may have begun there.
	longestSecret = 4 << 10
)

// splitter turns a program's output into plain lines with no secrets.
type splitter struct {
	mask func(string) string
	// emit gets each line with its line feed, or a piece of a long one.
	emit func(string)

	pending []byte
	// drawn ended with a carriage return, so the next text may be drawn over it.
	drawn string
}

func (s *splitter) write(p []byte) {
	for {
		at := bytes.IndexAny(p, "\r\n")
		if at < 0 {
			break
		}
		s.pending = append(s.pending, p[:at]...)
		s.draw()
		if p[at] == '\n' {
			s.emit(s.drawn + "\n")
			s.drawn = ""
		}
		p = p[at+1:]
	}
	s.pending = append(s.pending, p...)
	if len(s.pending) > longestLine {
		s.emitPiece()
	}
}

func (s *splitter) draw() {
	if text := s.clean(s.pending); text != "" {
		s.dropDrawn()
		s.drawn = text
	}
	s.pending = s.pending[:0]
}

// dropDrawn forgets a progress line, but keeps an error that one was drawn over.
func (s *splitter) dropDrawn() {
	if s.drawn == "" {
		return
	}
	if weight, _ := weigh(s.drawn); weight >= errorWeight {
		s.emit(s.drawn + "\n")
	}
	s.drawn = ""
}

// emitPiece cuts where that splits no secret, no character and no escape.
func (s *splitter) emitPiece() {
	s.dropDrawn()
	cut := len(s.pending) - longestSecret
	for range 16 {
		before := s.pending[cut-longestSecret : cut]
		after := s.pending[cut:]
		if utf8.RuneStart(after[0]) && s.clean(before)+s.clean(after) == s.clean(s.pending[cut-longestSecret:]) {
			break
		}
		cut -= 257
	}
	s.emit(s.clean(s.pending[:cut]))
	s.pending = s.pending[:copy(s.pending, s.pending[cut:])]
}

// unfinished returns the line so far, if it is short.
func (s *splitter) unfinished() string {
	if len(s.pending) == 0 || len(s.pending) > longestSecret {
		return s.drawn
	}
	return s.clean(s.pending)
}

func (s *splitter) flush() {
	s.draw()
	if s.drawn != "" {
		s.emit(s.drawn + "\n")
	}
	s.drawn = ""
}

func (s *splitter) clean(raw []byte) string { return s.mask(plain(string(raw))) }

// plain returns text that cannot act on a terminal.
func plain(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' || r > '~' }) {
		return text
	}
	return types.Printable(ansi.Strip(strings.ToValidUTF8(text, "\uFFFD")))
}
