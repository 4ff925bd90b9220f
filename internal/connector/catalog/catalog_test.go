package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func userFolder(t *testing.T) string {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv(IgnoreVariable, "")
	dir, err := Dir()
	must(t, errors.Join(err, os.MkdirAll(dir, 0o700)))
	return dir
}

func TestDeclaredName(t *testing.T) {
	for source, want := range map[string]string{
		`return { short_name = "a" }`:                          "a",
		"\ufeffM.short_name='a'":                               "a",
		`local ID = "a"; return { short_name = ID }`:           "a",
		"return { short_name = [[a]] } -- short_name = 'b'":    "a",
		`return { short_name = "a", doc = "short_name='b'" }`:  "a",
		`return { short_name = "a", = = "unfinished`:           "a",
		`return { short_name = "a" .. "b" }`:                   "file",
		`return { short_name = name() }`:                       "file",
		`return { short_name = "file", { short_name = "b" } }`: "file",
		"": "file",
	} {
		if got := declaredName(source, "file"); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestTheHighestEnabledScriptCounts(t *testing.T) {
	dir, root := userFolder(t), t.TempDir()
	paths := []string{filepath.Join(root, ".crux/agents/codex.lua"), filepath.Join(dir, "codex.lua"), filepath.Join(dir, "stray.lua")}
	for _, path := range paths {
		must(t, WriteFile(path, `return { short_name = "codex" }`, 0o600))
	}
	for _, want := range append(paths, "codex.lua") {
		script, err := Find("lua:codex", root)
		if err != nil || script.Path != want {
			t.Fatalf("got %s, %v; want %s", script.Path, err, want)
		}
		must(t, SetEnabled(script, false))
	}
	if _, err := Find("codex", root); !errors.Is(err, ErrDisabled) || slices.Contains(Names(root), "codex") {
		t.Errorf("got %v and %v, want it disabled", err, Names(root))
	}
	kept, err := Reset("codex", nil)
	if script, _ := Find("codex", root); err != nil || len(kept) != 2 || script.Origin != BuiltIn {
		t.Errorf("after a reset: %v, %v, %s", kept, err, script.Origin)
	}
}

func TestFilesThatAreNoScriptsDisturbNoOther(t *testing.T) {
	dir := userFolder(t)
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe.lua"), 0o600))
	must(t, os.Symlink("nowhere", filepath.Join(dir, "dangling.lua")))
	must(t, WriteFile(filepath.Join(dir, "huge.lua"), strings.Repeat(" ", MaxSize+1), 0o600))
	for _, name := range []string{"pipe", "dangling", "huge"} {
		if _, err := Find(name, ""); err == nil || !strings.Contains(err.Error(), name+".lua") {
			t.Errorf("%s: got %v, want an error that names the file", name, err)
		}
	}
	_, err := Find("acp", "")
	must(t, err)
}

func TestRewriteKeepsEachOldVersionAndALink(t *testing.T) {
	link, target := filepath.Join(userFolder(t), "a.lua"), filepath.Join(t.TempDir(), "a.lua")
	must(t, errors.Join(os.WriteFile(target, []byte("-- 1"), 0o644), os.Symlink(target, link)))
	var versions []string
	for _, source := range []string{"-- 2", "-- 2", "-- 3"} {
		kept, err := Rewrite(Script{Origin: User, Path: link, Source: source})
		must(t, err)
		versions = append(versions, kept...)
	}
	var got []string
	for _, path := range append(versions, target) {
		info, err := os.Stat(path)
		must(t, err)
		got = append(got, Read(path, User).Source+" "+info.Mode().String())
	}
	if want := []string{"-- 1 -rw-------", "-- 2 -rw-------", "-- 3 -rw-------"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPutSparesAnotherConnectorInItsFile(t *testing.T) {
	for _, other := range []string{"b", "no name"} {
		must(t, WriteFile(filepath.Join(userFolder(t), "a.lua"), `return { short_name = "`+other+`" }`, 0o600))
		if _, err := Put("a", ""); err == nil || !strings.Contains(err.Error(), "holds the connector "+other) {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}
