package jsonc

import "testing"

// The tests of configedit cover Set and Remove, together with their TOML counterparts.
func TestPrependKeepsTheLayout(t *testing.T) {
	const refused = ""
	for before, want := range map[string]string{
		"":                     "{\n  \"a\": [\n    0\n  ]\n}\n",
		`{"a": [1]}`:           `{"a": [0, 1]}`,
		`{"a": [ /* none */]}`: `{"a": [0 /* none */]}`,
		"{\"b\": 1} // \xe9":   "{\"b\": 1, \"a\": [0]} // \xe9",

		"{\r\n\t\"a\": [\r\n\t\t1 // one\r\n\t]\r\n}": "{\r\n\t\"a\": [\r\n\t\t0,\r\n\t\t1 // one\r\n\t]\r\n}",

		`{"a": {}}`:   refused,
		`{"a": null}`: refused,
		`[]`:          refused,
		`{`:           refused,
	} {
		got, err := Prepend(before, []string{"a"}, 0)
		if got != want || (err != nil) != (want == refused) {
			t.Errorf("%q became %q, %v; want %q", before, got, err, want)
		}
	}
}
