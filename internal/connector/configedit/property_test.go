package configedit

import (
	"errors"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crux/internal/connector/recon"
	"crux/internal/fileutil/jsonc"
)

// The defaults make the property test quick and the same on every run. `make soak`
// searches further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"seed": "1", "checks": "300", "nofailfile": "true"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func oneOf(t *rapid.T, choices ...string) string {
	return rapid.SampledFrom(choices).Draw(t, "choice")
}

// marked puts « and » around the parts of a generated text that belong to the server being edited.
func marked(text string, is bool) string {
	if is {
		return "«" + text + "»"
	}
	return text
}

var names = []string{"docs", "doc", "a.b", `say "hi"`, "é/~"}

func drawJSON(t *rapid.T, key, target string, present []string) string {
	gap := func() string {
		return oneOf(t, "", " ", "\n", "\n  ", "\n\t", "\n\n    ", " // one, } \n  ", `/* "docs": { , */`)
	}
	object := func(members ...string) string {
		text := "{"
		for i, member := range members {
			text += gap() + member + gap()
			if i < len(members)-1 || rapid.Bool().Draw(t, "trailing comma") {
				text += ","
			}
		}
		return text + gap() + "}"
	}
	var servers []string
	for _, name := range present {
		fields := oneOf(t, `"command": "old"`, `"command":"old","args":["a",`+"\n"+`"b"]`, `"url": "https://old.example"`, `"env": {}, "command": "old"`, `"env": {"A": "1"}, "command": "old"`)
		servers = append(servers, marked(jsonc.Quote(name)+":"+gap()+object(`"timeout": 1.50`, fields), name == target))
	}
	return object(`"big": 12345678901234567890123`, jsonc.Quote(key)+": "+object(servers...), `"other": {"docs": "\u00e9 // kept"}`) + oneOf(t, "", "\n", " // end")
}

func drawTOML(t *rapid.T, target string, present []string) string {
	gap := func() string { return oneOf(t, "\n", "\n\n", "\n# [mcp_servers.docs]\n", "\n\n  ") }
	text := "big = 9_007_199_254_740_993 # why" + gap() + "note = '''\n[mcp_servers.docs]\n'''" + gap()
	layout := oneOf(t, "tables", "members", "dotted", "inline")
	later := ""
	text += map[string]string{"members": "[mcp_servers]\n", "inline": "mcp_servers = {"}[layout]
	for i, name := range present {
		key := oneOf(t, dottedKey([]string{name}), jsonc.Quote(name), "'"+name+"'")
		field := oneOf(t, `command = "old"`, `url='https://old.example'`)
		env := oneOf(t, `env = {}`, `env = { A = "1", B = "2" }`, `env.A = "1"`, "args = [ # none\n]")
		add := func(server string) { text += marked(server, name == target) }
		switch layout {
		case "tables":
			add("[ mcp_servers . " + key + " ]\n" + field + " # mine\n")
			if rapid.Bool().Draw(t, "sub-table") {
				later += marked("[mcp_servers."+key+".env]\nA = '1'", name == target) + gap()
			} else {
				add(env + "\n")
			}
			text += gap()
		case "members":
			add(key + " = { " + field + ", " + env + " }")
			text += gap()
		case "dotted":
			add("mcp_servers." + key + "." + field + "\nmcp_servers." + key + "." + env)
			text += gap()
		case "inline":
			text += strings.Repeat(", ", min(i, 1))
			add(oneOf(t, key+" = {"+field+","+env+"}", key+"."+field+", "+key+"."+env))
		}
	}
	return text + map[string]string{"inline": "}\n"}[layout] + "[other]\ndocs = 1979-05-27" + gap() + later + oneOf(t, "[last]", "# end\n")
}

func drawServer(t *rapid.T, remote bool) Server {
	value := rapid.String().Draw(t, "value")
	pairs := map[string]*string{oneOf(t, "A", "B", "x.y"): &value, oneOf(t, "A", "C"): nil}
	if remote {
		return Server{URL: "https://new.example/?a=1&b=<2>", Headers: pairs}
	}
	return Server{Command: append([]string{"new"}, rapid.SliceOfN(rapid.String(), 0, 2).Draw(t, "args")...), Env: pairs}
}

func writeServer(loc location, s Server) error {
	argv, err := s.newArgv(loc, nil, false)
	if err != nil {
		return err
	}
	_, err = Configs{}.setEnabled(loc, recon.Server{}, false)
	return errors.Join(err, loc.apply(s, argv))
}

func TestAnEditChangesNothingButItsServer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		target := oneOf(t, names...)
		present := rapid.SliceOfNDistinct(rapid.SampledFrom(names), 0, 4, rapid.ID).Draw(t, "servers")
		connector := oneOf(t, "codex", "opencode", "unknown")
		file := File{path: "config.json", dialect: dialectOf(connector, "")}
		var drawn string
		if connector == "codex" {
			file.path = "config.toml"
			drawn = drawTOML(t, target, present)
		} else {
			drawn = drawJSON(t, file.dialect.serversKey, target, present)
		}
		eol := oneOf(t, "\n", "\r\n")
		drawn = oneOf(t, "", bom) + strings.ReplaceAll(drawn, "\n", eol)
		read := func(text string) *document {
			d, err := file.parse(text)
			if err != nil {
				t.Fatalf("%v\n%s", err, text)
			}
			return d
		}
		old := strings.NewReplacer("«", "", "»", "").Replace(drawn)
		d := read(old)
		path := []string{file.dialect.serversKey, target}

		removing := rapid.Bool().Draw(t, "remove")
		if removing {
			d.remove(path)
		} else if err := writeServer(openFile{file: file, document: d}.locate(target, ""), drawServer(t, rapid.Bool().Draw(t, "remote"))); err != nil {
			t.Fatal(err)
		}
		edited, err := d.content()
		if err != nil || isServer(read(edited).get(path...)) == removing {
			t.Fatalf("%v\n%s\nbecame\n%s", err, old, edited)
		}

		before := read(old)
		after := read(edited)
		for _, d := range []*document{before, after} {
			servers, _ := d.get(path[0]).(table)
			delete(servers, target)
		}
		if !reflect.DeepEqual(withoutEmptyTables(before.root), withoutEmptyTables(after.root)) || strings.Count(edited, "\n") != strings.Count(edited, eol) {
			t.Fatalf("other values or the line ends changed:\n%q\nbecame\n%q", old, edited)
		}
		// The rest keeps its spelling and order, comments included.
		rest := edited
		for _, part := range strings.FieldsFunc(drawn, func(r rune) bool { return r == '«' || r == '»' }) {
			if strings.Contains(drawn, "«"+part+"»") {
				continue
			}
			for _, kept := range keptPieces(part) {
				var found bool
				_, rest, found = strings.Cut(rest, kept)
				if !found {
					t.Fatalf("%q was lost:\n%s\nbecame\n%s", kept, old, edited)
				}
			}
		}
		if !strings.Contains(drawn, "«") && !isSubsequence(old, edited) && len(present) > 0 {
			t.Fatalf("adding took something out:\n%q\nbecame\n%q", old, edited)
		}
	})
}

func TestAListKeepsItsComments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := File{path: "a.json"}
		text := `{"args": [`
		comment := " // why, ]"
		end := "]}"
		if rapid.Bool().Draw(t, "TOML") {
			file = File{path: "a.toml"}
			text = "args = ["
			comment = " # why, ]"
			end = "]"
		}
		gap := func() string { return oneOf(t, "", " ", "\n  ", "\r\n", comment+"\n") }
		argv := rapid.SliceOfN(rapid.SampledFrom([]any{"a", "b", "", "c\nd"}), 1, 5)
		for i, arg := range argv.Draw(t, "old") {
			text += strings.Repeat(",", min(i, 1)) + gap() + jsonc.Quote(arg.(string)) + gap()
		}
		text += oneOf(t, "", ",") + gap() + end
		d, err := file.parse(text)
		if err != nil {
			t.Fatal(err)
		}
		d.set([]string{"args"}, argv.Draw(t, "new"))
		if edited, err := d.content(); err != nil || strings.Count(edited, comment[1:]) != strings.Count(text, comment[1:]) {
			t.Fatalf("%v\n%q\nbecame\n%q", err, text, edited)
		}
	})
}

// keptPieces cuts text where a comma or a member may come or go.
func keptPieces(text string) (pieces []string) {
	for _, piece := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",{}/\r\n", r) }) {
		pieces = append(pieces, strings.TrimSpace(piece))
	}
	return pieces
}

func isSubsequence(part, whole string) bool {
	for _, r := range part {
		var found bool
		_, whole, found = strings.Cut(whole, string(r))
		if !found {
			return false
		}
	}
	return true
}
