package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func put(t *testing.T, dir, name, source string) {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, name+".lua"), []byte(source), 0o600)))
}

func TestAHubsScriptsOutrankTheNodesOwn(t *testing.T) {
	user, root := userFolder(t), t.TempDir()
	shared := filepath.Join(root, ".crux", "agents")
	for _, name := range []string{"both", "mine", "off", "codex"} {
		put(t, user, name, "hub's user")
	}
	put(t, shared, "both", "hub's project")
	put(t, shared, "ours", "hub's project")
	put(t, shared, "gemini", "hub's project")
	for _, name := range []string{"off", "codex", "cursor"} { // the built-in codex stays on
		script, err := Find(name, root)
		must(t, errors.Join(err, SetEnabled(script, false)))
	}
	set, err := Export(root)
	must(t, err)

	own, nodeRoot := userFolder(t), t.TempDir()
	for _, name := range []string{"mine", "own", "off", "codex"} {
		put(t, own, name, "node's")
	}
	received := HubScripts(filepath.Join(nodeRoot, "a [folder]"))
	must(t, received.Replace(set))
	finds := func(find func(name, root string) (Script, error), name, want string) {
		t.Helper()
		if script, err := find(name, nodeRoot); err != nil || script.Source != want {
			t.Errorf("%s is %.20q, want %q (%v)", name, script.Source, want, err)
		}
	}
	for name, want := range map[string]string{"lua:both": "hub's project", "mine": "hub's user", "own": "node's", "codex": "node's"} {
		finds(received.Find, name, want)
	}
	finds(received.FindTrusted, "both", "hub's user")
	finds(received.FindTrusted, "ours", "hub's project")
	if script, _ := received.FindTrusted("gemini", nodeRoot); script.Origin != BuiltIn {
		t.Errorf("the hub's project poses as gemini")
	}
	for _, name := range []string{"off", "cursor"} {
		if _, err := received.Find(name, nodeRoot); !errors.Is(err, ErrDisabled) {
			t.Errorf("%s: %v", name, err)
		}
	}
	active, err := received.Active()
	must(t, err)
	for name, want := range map[string]bool{"mine": true, "own": true, "gemini": true, "ours": false, "off": false, "cursor": false} {
		if slices.ContainsFunc(active, func(s Script) bool { return s.ShortName == name }) != want {
			t.Errorf("%s is listed: %v", name, !want)
		}
	}

	must(t, received.Replace(Set{}))
	finds(received.Find, "mine", "node's")
	finds(received.Find, "off", "node's")
	if _, err := received.Find("ours", nodeRoot); !errors.Is(err, ErrUnknown) {
		t.Errorf("a deleted script: %v", err)
	}
}

func TestAReceivedNameStaysInItsFolder(t *testing.T) {
	dir := t.TempDir()
	err := HubScripts(filepath.Join(dir, "in")).Replace(Set{User: map[string][]byte{"../../out": nil}})
	if entries, _ := os.ReadDir(dir); err == nil || len(entries) > 0 {
		t.Errorf("got %v, and the files %v", err, entries)
	}
}
