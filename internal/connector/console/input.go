package console

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"crux/internal/ui/lineedit"
)

// Key is a key that the caller handles, as it does not edit the input.
type Key int

// The keys.
const (
	// Submit is Enter.
	Submit Key = iota + 1
	// Stop is Escape or Ctrl-C.
	Stop
	// Quit is Ctrl-D on an empty input.
	Quit
)

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// editingKeys gives lineedit's name for each key, by the bytes that a terminal sends.
var editingKeys = map[string]string{
	"\x1b[D": "left", "\x1bOD": "left", "\x02": "ctrl+b",
	"\x1b[C": "right", "\x1bOC": "right", "\x06": "ctrl+f",
	"\x1b[H": "home", "\x1bOH": "home", "\x1b[1~": "home", "\x01": "ctrl+a",
	"\x1b[F": "end", "\x1bOF": "end", "\x1b[4~": "end", "\x05": "ctrl+e",
	"\x7f": "backspace", "\b": "ctrl+h", "\x1b[3~": "delete", "\x04": "ctrl+d",
	"\x17": "ctrl+w", "\x1b\x7f": "alt+backspace", "\x15": "ctrl+u", "\x0b": "ctrl+k",
}

// input turns the terminal's bytes into the text that a person has typed and not sent.
type input struct {
	lineedit.Editor
	// pending is the start of a character, an escape sequence or a paste whose rest has yet to arrive.
	pending []byte
}

func newInput() input { return input{Editor: lineedit.Editor{IsOneRow: true}} }

// feed edits the text with bytes from the terminal, and calls onKey for each Key.
func (in *input) feed(data []byte, onKey func(Key)) {
	searched := len(in.pending)
	in.pending = append(in.pending, data...)
	for len(in.pending) > 0 {
		length := tokenLength(in.pending, searched)
		if length == 0 {
			return
		}
		token := string(in.pending[:length])
		in.pending = in.pending[length:]
		searched = 0
		in.handleToken(token, onKey)
	}
}

// tokenLength returns the length of the key or paste that data starts with, or 0 if that is incomplete.
// The first searched bytes are known to hold no end of a paste, so a long paste is scanned only once.
func tokenLength(data []byte, searched int) int {
	switch {
	case bytes.HasPrefix(data, []byte(pasteStart)):
		from := max(searched-len(pasteEnd), 0)
		if end := bytes.Index(data[from:], []byte(pasteEnd)); end >= 0 {
			return from + end + len(pasteEnd)
		}
		return 0
	case data[0] != '\x1b' && !utf8.FullRune(data):
		return 0
	case data[0] != '\x1b' || len(data) == 1: // a terminal writes a sequence at once, so a lone ESC is the key
		_, size := utf8.DecodeRune(data)
		return size
	case data[1] == '[' || data[1] == 'O':
		if end := bytes.IndexFunc(data[2:], func(r rune) bool { return r >= '@' }); end >= 0 {
			return end + 3
		}
		return 0
	case data[1] == '\x1b':
		return 1
	case !utf8.FullRune(data[1:]):
		return 0
	}
	_, size := utf8.DecodeRune(data[1:]) // a key with Alt
	return 1 + size
}

func (in *input) handleToken(token string, onKey func(Key)) {
	switch {
	case token == "\r":
		onKey(Submit)
	case token == "\x1b", token == "\x03":
		onKey(Stop)
	case token == "\x04" && in.IsEmpty():
		onKey(Quit)
	case token == "\x1b\r", token == "\x1b[13;2u", token == "\x1b[27;2;13~": // Alt+Enter, and two forms of Shift+Enter
		in.Insert("\n")
	case editingKeys[token] != "":
		in.HandleKey(editingKeys[token])
	case strings.HasPrefix(token, pasteStart):
		in.Insert(token[len(pasteStart) : len(token)-len(pasteEnd)])
	case token[0] != '\x1b':
		in.Insert(token)
	}
}

// view returns the part of the text that fits a width, split at the cursor.
func (in *input) view(width int) (before, after string) {
	flat := strings.NewReplacer("\n", "⏎", "\t", " ")
	before, after = in.Around(width)
	before = flat.Replace(before)
	if excess := cells.StringWidth(before) - width; excess > 0 {
		before = cells.TruncateLeft(before, excess+1, "…")
	}
	return before, cells.Truncate(flat.Replace(after), width-cells.StringWidth(before), "")
}
