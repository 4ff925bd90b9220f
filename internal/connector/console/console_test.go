package console

import (
	"slices"
	"strings"
	"testing"
)

func TestInput(t *testing.T) {
	for _, c := range []struct {
		reads []string
		text  string
		keys  []Key
	}{
		{[]string{"ab\x7fc\r"}, "ac", []Key{Submit}},
		{[]string{"\xc3", "\xa9"}, "é", nil},
		{[]string{"\x1b[200~one\rtwo\x03", "\x1b[2", "01~!"}, "one\ntwo!", nil},
		{[]string{"one two  \x17"}, "one ", nil},
		{[]string{"one two\x1bb\x1b\x7f"}, "one ", nil},
		{[]string{"bc\x01a\x1b[C\x1b[3~\x1b[A"}, "ab", nil},
		{[]string{"a\x1b\rb\x04"}, "a\nb", nil},
		{[]string{"a\x1b\rb\x01>"}, ">a\nb", nil},
		{[]string{"a\x15\x04", "\x1b", "\x03"}, "", []Key{Quit, Stop, Stop}},
	} {
		in := newInput()
		var keys []Key
		for _, read := range c.reads {
			in.feed([]byte(read), func(key Key) { keys = append(keys, key) })
		}
		if in.String() != c.text || !slices.Equal(keys, c.keys) {
			t.Errorf("%q gave %q and %v, want %q and %v", c.reads, in.String(), keys, c.text, c.keys)
		}
	}
}

func TestLongPasteArrivesWhole(t *testing.T) {
	text := strings.Repeat("a\tline, 語\n", 1<<20/12)
	in := newInput()
	for read := range slices.Chunk([]byte(pasteStart+text+pasteEnd), 1024) {
		in.feed(read, func(key Key) { t.Fatalf("got the key %v", key) })
	}
	if in.String() != text {
		t.Fatalf("got %d bytes of %d", len(in.String()), len(text))
	}
}

func TestALongInputFitsItsRow(t *testing.T) {
	in := newInput()
	in.Insert(strings.Repeat("語a\n", 50))
	for left := range 151 {
		if before, after := in.view(20); cells.StringWidth(before+after) > 20 {
			t.Fatalf("%d from the end: %q", left, before+after)
		}
		in.HandleKey("left")
	}
}

func TestWrapDoesNotDependOnThePieces(t *testing.T) {
	const text = "one two three\n\nabcdefghijk 語語語語語 x"
	want := []string{"one two ", "three", "", "abcdefgh", "ijk ", "語語語語", "語 x"}
	for cut := range text {
		rows, rest := wrap(text[:cut], 8)
		more, rest := wrap(rest+text[cut:], 8)
		if got := slices.Concat(rows, more, []string{rest}); !slices.Equal(got, want) {
			t.Fatalf("cut at %d: %q", cut, got)
		}
	}
}
