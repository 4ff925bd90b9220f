package configedit

import (
	"strings"
	"testing"
)

var (
	jsonSeeds = []string{
		"", `{"servers": {"a": {"command": "x", "env": {"K": "@"}}, "b": {}}}`,
		"\ufeff{\r\n\t// @\r\n\t\"servers\": {\r\n\t\t\"b\": 1, /* , */\r\n\t},\r\n}", `{"servers": {"a": 1, "a": {"args": ["@"]}}} // end`,
	}
	tomlSeeds = []string{
		"", "# @\n[servers.a]\ncommand = 'x' # why\n\n[servers.a.env]\nK = \"@\"\n[[list]]\nb = 1",
		"servers = { a.command = \"x\", b = {} }\r\n", "servers.a.args = [\n  '''@''', # one\n]\nwhen = 2026-01-02",
	}
)

func FuzzEditJSON(f *testing.F) { fuzzEdit(f, File{path: "a.json"}, jsonSeeds) }
func FuzzEditTOML(f *testing.F) { fuzzEdit(f, File{path: "a.toml"}, tomlSeeds) }

// fuzzEdit checks that an edit is either refused or read back, and that no edit changes no byte.
func fuzzEdit(f *testing.F, file File, seeds []string) {
	for _, seed := range seeds {
		f.Add(seed, "a", "say \"hi\"\n")
	}
	f.Fuzz(func(t *testing.T, text, name, value string) {
		d, err := file.parse(text)
		if err != nil || file.checkEncoding(text+" "+name+" "+value) != nil {
			return
		}
		if same, err := d.content(); err != nil || same != text {
			t.Fatalf("without an edit: %q, %v", same, err)
		}
		edited := func() *document {
			content, err := d.content()
			if err != nil {
				return nil
			}
			read, err := file.parse(content)
			must(t, err)
			return read
		}
		d.set([]string{"servers", name, "command"}, value)
		d.set([]string{"servers", name, "args"}, []any{value})
		if read := edited(); read != nil && read.get("servers", name, "command") != value {
			t.Errorf("the value is not in %q", read.text)
		}
		d.remove([]string{"servers", name})
		if read := edited(); read != nil && read.get("servers", name) != nil {
			t.Errorf("the server is still in %q", read.text)
		}
	})
}

// A secret that a file names once is hidden wherever else it stands, for which @ is the mark.
func FuzzHide(f *testing.F) {
	for _, seed := range jsonSeeds[1:] {
		f.Add(strings.TrimPrefix(seed, bom), true)
	}
	for _, seed := range tomlSeeds {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, rest string, isJSON bool) {
		const secret = "plumcakeplumcake"
		rest = strings.ReplaceAll(rest, "@", secret)
		file := File{path: "a.toml"}
		text := `api_key = "` + secret + "\"\n" + rest
		if isJSON {
			file = File{path: "a.json"}
			text = `{"rest": ` + rest + "\n" + `, "api_key": "` + secret + `"}`
		}
		if shown, err := file.Hide(text); err == nil && strings.Contains(shown, secret) {
			t.Errorf("shown as %q", shown)
		}
	})
}
