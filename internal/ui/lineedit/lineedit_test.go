package lineedit

import (
	"strings"
	"testing"
)

func TestKeys(t *testing.T) {
	for _, test := range []struct {
		isOneRow bool
		keys     string // a word that names no key is typed
		want     string // | marks the cursor
	}{
		{false, "", "one two\nthree\tfour|"},
		{false, "ctrl+w up backspace 界 home left delete down >", "ne t界o\n>|three\t"},
		{false, "alt+b alt+b alt+b alt+f", "one two\n|three\tfour"},
		{false, "ctrl+u ctrl+u", "one two|"},
		{false, "up home ctrl+k ctrl+k end", "three\tfour|"},
		{true, "home right ctrl+k", "o|"},
		{true, "left ctrl+u", "|r"},
	} {
		e := Editor{IsOneRow: test.isOneRow}
		e.Insert("one two\r\nthree\x1b\tfour")
		for key := range strings.FieldsSeq(test.keys) {
			if !e.HandleKey(key) {
				e.Insert(key)
			}
		}
		if before, after := e.Around(100); before+"|"+after != test.want {
			t.Errorf("%q gave %q, want %q", test.keys, before+"|"+after, test.want)
		}
	}
}
