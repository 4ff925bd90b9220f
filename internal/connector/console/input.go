package console

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"crux/pkg/types"
)

// Key is what a person asks for by a key that does not edit the input.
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

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// input is the text that a person has typed and not sent.
type input struct {
	text   []rune
	cursor int
	// unread is the start of a character, a sequence or a paste that is not whole yet.
	unread []byte
}

// feed edits the text by bytes from the terminal, and calls pressed for each Key.
func (in *input) feed(data []byte, pressed func(Key)) {
	for in.unread = append(in.unread, data...); len(in.unread) > 0; {
		length := tokenLength(in.unread)
		if length == 0 {
			return
		}
		token := string(in.unread[:length])
		in.unread = in.unread[length:]
		if key := in.edit(token); key != 0 {
			pressed(key)
		}
	}
}

// tokenLength measures the key or paste that data starts with; 0 if more is to come.
func tokenLength(data []byte) int {
	switch {
	case bytes.HasPrefix(data, []byte(pasteStart)):
		if end := bytes.Index(data, []byte(pasteEnd)); end >= 0 {
			return end + len(pasteEnd)
		}
		return 0
	case data[0] != '\x1b' && !utf8.FullRune(data):
		return 0
	case data[0] != '\x1b' || len(data) == 1: // a terminal writes a sequence at once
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

func (in *input) edit(token string) Key {
	switch token {
	case "\r":
		return Submit
	case "\x1b", "\x03":
		return Stop
	case "\x04":
		if len(in.text) == 0 {
			return Quit
		}
		fallthrough
	case "\x1b[3~":
		in.remove(in.cursor, min(in.cursor+1, len(in.text)))
	case "\x1b\r", "\x1b[13;2u", "\x1b[27;2;13~": // Alt+Enter, and two forms of Shift+Enter
		in.insert("\n")
	case "\x7f", "\b":
		in.remove(max(in.cursor-1, 0), in.cursor)
	case "\x15":
		in.remove(0, in.cursor)
	case "\x0b":
		in.remove(in.cursor, len(in.text))
	case "\x17", "\x1b\x7f":
		before := strings.TrimRightFunc(string(in.text[:in.cursor]), unicode.IsSpace)
		in.remove(utf8.RuneCountInString(strings.TrimRightFunc(before, func(r rune) bool { return !unicode.IsSpace(r) })), in.cursor)
	case "\x1b[D", "\x1bOD", "\x02":
		in.cursor = max(in.cursor-1, 0)
	case "\x1b[C", "\x1bOC", "\x06":
		in.cursor = min(in.cursor+1, len(in.text))
	case "\x1b[H", "\x1bOH", "\x1b[1~", "\x01":
		in.cursor = 0
	case "\x1b[F", "\x1bOF", "\x1b[4~", "\x05":
		in.cursor = len(in.text)
	default:
		if pasted, ok := strings.CutPrefix(token, pasteStart); ok {
			in.insert(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimSuffix(pasted, pasteEnd)))
		} else if token[0] != '\x1b' {
			in.insert(token)
		}
	}
	return 0
}

func (in *input) insert(text string) {
	runes := []rune(types.Printable(text))
	in.text = slices.Insert(in.text, in.cursor, runes...)
	in.cursor = in.cursor + len(runes)
}

func (in *input) remove(from, to int) {
	in.text = slices.Delete(in.text, from, to)
	in.cursor = from
}

// view returns the part of the text around the cursor that fits a width, split there.
func (in *input) view(width int) (before, after string) {
	flat := strings.NewReplacer("\n", "⏎", "\t", " ")
	before = flat.Replace(string(in.text[max(in.cursor-width, 0):in.cursor]))
	if excess := cells.StringWidth(before) - width; excess > 0 {
		before = cells.TruncateLeft(before, excess+1, "…")
	}
	after = flat.Replace(string(in.text[in.cursor:min(in.cursor+width, len(in.text))]))
	return before, cells.Truncate(after, width-cells.StringWidth(before), "")
}
