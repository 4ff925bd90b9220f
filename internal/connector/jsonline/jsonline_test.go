package jsonline

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	nested := strings.Repeat(`{"a":`, 200_000) // which a search from each brace would not get through
	for _, c := range []struct{ line, objects, noise string }{
		{`{"a":{"b":"}"}}`, `{"a":{"b":"}"}}`, ""},
		{`progress...{"a":1}`, `{"a":1}`, "progress..."},
		{"\x1b[2K{ 3 of 4 }\r" + `{ "a":1}done`, `{ "a":1}`, "\x1b[2K{ 3 of 4 }\rdone"},
		{`{"a":1}{"a":2}`, `{"a":1}|{"a":2}`, ""},
		{`{"done":1 {"a":1}`, `{"a":1}`, `{"done":1 `},
		{`{"a":{"b":1},"c":"half`, "", `{"a":{"b":1},"c":"half`},
		{nested, "", nested},
	} {
		objects, noise := Split([]byte(c.line))
		if got := string(bytes.Join(objects, []byte("|"))); got != c.objects || string(noise) != c.noise {
			t.Errorf("%.100q has %.100q and the noise %.100q", c.line, got, noise)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add([]byte(`progress...{"a":{"b":1}}{"c": {`))
	f.Fuzz(func(t *testing.T, line []byte) {
		objects, noise := Split(line)
		length := len(noise)
		for _, object := range objects {
			length += len(object)
			if !json.Valid(object) {
				t.Errorf("%q is no object", object)
			}
		}
		if length != len(line) {
			t.Errorf("%d of %d bytes are left", length, len(line))
		}
	})
}
