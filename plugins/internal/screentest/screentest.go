// Package screentest tests an adapter against its fixtures: saved screens whose state is known.
// Start with Run. The calling test must be named TestScreens, as e2e/capture runs it by that
// name.
//
// A fixture is two files in the adapter's testdata/screens/STATE folder, or in
// testdata/newest/STATE for the newest version of the agent. NAME.ansi is the screen, and
// NAME.json is its label. e2e/capture records both from the real agent. They can also be written
// by hand, with a NAME that starts with "manual-".
package screentest

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/pkg/types"
	"crux/plugins"
)

var screensDir = flag.String("screens", "", "check only this `folder` of screens, as e2e/capture files them")

// label is the JSON file beside a screen. Every field is optional.
type label struct {
	Title  string
	Cursor *types.Cursor
	Width  int
	Want   want
}

// want is what the adapter must read from a screen, beside its state.
type want struct {
	// Rule, if set, is the name of the rule that must decide.
	Rule string
	// Idle says that the agent waits at its prompt, and Ending how its last turn ended.
	Idle   bool
	Ending types.Ending
	// Draft is the end of the unsent text, and Detail is a part of the explanation.
	Draft, Detail string
	// Reply, if set, is the last answer on the screen.
	Reply string
	// Work is a part of what the adapter must take for work, and Animation is a text that it must not.
	Work, Animation string
	// WaitKeys choose "wait" in a dialog about a usage limit.
	WaitKeys []string
	// Request is the permission that is asked for; nil for a screen that crux must not answer.
	Request *types.Request
}

// Adapter is an adapter that reads whole screens.
type Adapter interface {
	plugins.AgentPlugin
	plugins.Reader
	plugins.Worker
}

// Capture returns one fixture, named as in "ready/plain-fresh".
func Capture(t *testing.T, name string) string {
	t.Helper()
	return readFile(t, filepath.Join("testdata", "screens", name+".ansi"))
}

// fixture is one saved screen, with what it is known to show.
type fixture struct {
	name, capture string
	state         types.State
	label
}

func (f fixture) screen() types.Screen {
	s := types.ParseScreen(f.capture)
	s.Title = f.Title
	s.Cursor = f.Cursor
	s.Width = f.Width
	return s
}

// load reads the screens of the pinned and the newest version, and fails if one lacks a state.
func load(t *testing.T) []fixture {
	t.Helper()
	dirs := []string{"testdata/screens", "testdata/newest"}
	if *screensDir != "" {
		dirs = []string{*screensDir}
	}
	var all []fixture
	for _, dir := range dirs {
		for _, state := range []types.State{
			types.StateReady, types.StateBusy, types.StateBlocked, types.StateRateLimited, types.StateError, types.StateUnknown,
		} {
			paths, _ := filepath.Glob(filepath.Join(dir, string(state), "*.ansi"))
			if len(paths) == 0 {
				t.Errorf("%s has no screens for the state %s; run `go run ./e2e/capture`", dir, state)
			}
			for _, path := range paths {
				base := strings.TrimSuffix(path, ".ansi")
				name := filepath.Join(filepath.Base(dir), string(state), filepath.Base(base))
				f := fixture{name: name, capture: readFile(t, path), state: state}
				decoder := json.NewDecoder(strings.NewReader(readFile(t, base+".json")))
				decoder.DisallowUnknownFields() // a misspelt field would check nothing
				if err := decoder.Decode(&f.label); err != nil {
					t.Fatalf("%s: %v", f.name, err)
				}
				all = append(all, f)
			}
		}
	}
	return all
}

// Run checks every screen against its label.
func Run(t *testing.T, adapter Adapter) {
	for _, f := range load(t) {
		t.Run(f.name, func(t *testing.T) { checkScreen(t, adapter, f) })
	}
}

func checkScreen(t *testing.T, adapter Adapter, f fixture) {
	screen := f.screen()
	state := f.state
	want := f.Want
	obs := adapter.Read(screen)
	unwrapped := func(text string) string { return strings.Join(strings.Fields(text), "") }

	if obs.State != state || obs.Idle != want.Idle || obs.Ending != want.Ending {
		t.Errorf("state %s, idle %v, ending %q; want %s, %v, %q", obs.State, obs.Idle, obs.Ending, state, want.Idle, want.Ending)
	}
	if want.Rule != "" && obs.Rule != want.Rule {
		t.Errorf("rule %s; want %s", obs.Rule, want.Rule)
	}
	if obs.Draft != (want.Draft != "") || !strings.HasSuffix(unwrapped(obs.Input), unwrapped(want.Draft)) {
		t.Errorf("draft %v %q; want %q", obs.Draft, obs.Input, want.Draft)
	}
	if !strings.Contains(obs.Detail, want.Detail) {
		t.Errorf("detail %q; want %q in it", obs.Detail, want.Detail)
	}
	if !slices.Equal(obs.WaitKeys, want.WaitKeys) {
		t.Errorf("wait keys %q; want %q", obs.WaitKeys, want.WaitKeys)
	}
	if !sameRequest(obs.Request, want.Request) {
		t.Errorf("request %+v; want %+v", obs.Request, want.Request)
	}
	if obs.Idle && !obs.Draft && f.Cursor != nil && obs.Row != f.Cursor.Y {
		t.Errorf("row %d; the cursor is in row %d", obs.Row, f.Cursor.Y)
	}
	if want.Reply != "" {
		reply, err := adapter.ParseOutput(f.capture)
		if err != nil || reply.Cut || unwrapped(reply.Text) != unwrapped(want.Reply) {
			t.Errorf("reply %+v, %v; want %q", reply, err, want.Reply)
		}
	}
	work := strings.Join(adapter.Work(screen), "\n")
	if !strings.Contains(work, want.Work) || want.Animation != "" && strings.Contains(work, want.Animation) {
		t.Errorf("work %q; want %q in it, and not %q", work, want.Work, want.Animation)
	}
	// Without colours or a cursor, some drafts and turns cannot be recognised. A dialog always can.
	plain := adapter.Read(types.ParseScreen(screen.Text()))
	if want.Draft == "" && plain.State != state {
		t.Errorf("as plain text, state %s by rule %s", plain.State, plain.Rule)
	}
	if t.Failed() {
		t.Logf("by rule %s:\n%s", obs.Rule, screen.Text())
	}
}

// sameRequest compares two requests. The wanted summary only has to be a part of the actual one.
func sameRequest(got, want *types.Request) bool {
	if got == nil || want == nil {
		return got == want
	}
	return strings.Contains(got.Summary, want.Summary) && !strings.Contains(got.Summary, "\n") && got.Partial == want.Partial &&
		slices.Equal(got.Approve, want.Approve) && slices.Equal(got.Deny, want.Deny)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
