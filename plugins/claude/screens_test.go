package claude

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/pkg/types"
)

var screensDir = flag.String("screens", "testdata/screens", "the folder of screens, as e2e/capture files them")

// label is what e2e/capture saves beside a screen.
type label struct {
	Title  string
	Cursor types.Cursor
	Width  int
	Want   struct {
		Idle                 bool
		Ending               types.Ending
		Draft, Detail, Reply string
		WaitKeys             []string
	}
}

func TestScreens(t *testing.T) {
	for _, state := range []types.State{
		types.StateReady, types.StateBusy, types.StateBlocked, types.StateRateLimited, types.StateError, types.StateUnknown,
	} {
		paths, _ := filepath.Glob(filepath.Join(*screensDir, string(state), "*.ansi"))
		if len(paths) == 0 {
			t.Errorf("no screens for the state %s; run `go run ./e2e/capture`", state)
		}
		for _, path := range paths {
			name := strings.TrimSuffix(path, ".ansi")
			t.Run(string(state)+"/"+filepath.Base(name), func(t *testing.T) {
				var l label
				if err := json.Unmarshal([]byte(readFile(t, name+".json")), &l); err != nil {
					t.Fatal(err)
				}
				checkScreen(t, readFile(t, path), state, l)
			})
		}
	}
}

func checkScreen(t *testing.T, capture string, state types.State, l label) {
	screen, want := types.ParseScreen(capture), l.Want
	screen.Title, screen.Cursor, screen.Width = l.Title, &l.Cursor, l.Width
	seen := New().Read(screen)
	unwrapped := func(text string) string { return strings.Join(strings.Fields(text), "") }

	if seen.State != state || seen.Idle != want.Idle || seen.Ending != want.Ending {
		t.Errorf("state %s, idle %v, ending %q; want %s, %v, %q", seen.State, seen.Idle, seen.Ending, state, want.Idle, want.Ending)
	}
	if seen.Draft != (want.Draft != "") || !strings.HasSuffix(unwrapped(seen.Input), unwrapped(want.Draft)) {
		t.Errorf("draft %v %q; want %q", seen.Draft, seen.Input, want.Draft)
	}
	if !strings.Contains(seen.Detail, want.Detail) {
		t.Errorf("detail %q; want %q in it", seen.Detail, want.Detail)
	}
	if !slices.Equal(seen.WaitKeys, want.WaitKeys) {
		t.Errorf("wait keys %q; want %q", seen.WaitKeys, want.WaitKeys)
	}
	if seen.Idle && !seen.Draft && seen.Row != l.Cursor.Y {
		t.Errorf("row %d; the cursor is in row %d", seen.Row, l.Cursor.Y)
	}
	if want.Reply != "" {
		if reply, err := New().ParseOutput(capture); err != nil || reply.Cut || unwrapped(reply.Text) != unwrapped(want.Reply) {
			t.Errorf("reply %+v, %v; want %q", reply, err, want.Reply)
		}
	}
	// Without colours or cursor some drafts and turns cannot be told, but a dialog always can.
	if plain := New().Read(types.ParseScreen(screen.Text())); want.Draft == "" && plain.State != state {
		t.Errorf("as plain text, state %s by rule %s", plain.State, plain.Rule)
	}
	if t.Failed() {
		t.Logf("by rule %s:\n%s", seen.Rule, screen.Text())
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
