package tmux

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// testTimeout only ends a test that has hung.
const testTimeout = 30 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newServer gives a test a server and a home of its own.
func newServer(t *testing.T) *Server {
	dir, err := os.MkdirTemp("", "crux-") // t.TempDir can be too long for a socket
	must(t, err)
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", dir)
	s := NewServer(filepath.Join(dir, "tmux"), "test")
	t.Cleanup(func() {
		s.Close()
		must(t, errors.Join(Kill(s.socket), os.RemoveAll(dir)))
	})
	return s
}

func spawn(t *testing.T, s *Server, script string) *Pane {
	t.Helper()
	p, err := s.Spawn("a", 0, fmt.Sprintf("crux-a-%x", time.Now().UnixNano()), []string{"sh", "-c", script})
	must(t, err)
	return p
}

// await captures only when the pane signals, and so tests the wake-ups too.
func await(t *testing.T, p *Pane, holds func(View) bool) View {
	t.Helper()
	wake, deadline := make(chan struct{}, 1), time.After(testTimeout)
	p.Watch(wake)
	for {
		view, err := p.Capture()
		must(t, err)
		if holds(view) {
			return view
		}
		select {
		case <-wake:
		case <-deadline:
			t.Fatalf("gave up on this screen:\n%s", view.Screen.Text())
		}
	}
}

func shows(text string) func(View) bool {
	return func(view View) bool { return strings.Contains(view.Screen.Text(), text) }
}

func isDead(view View) bool { return view.Dead }

func TestPastesArriveWhole(t *testing.T) {
	s := newServer(t)
	var every []byte
	for b := 1; b < 256; b++ {
		every = append(every, byte(b))
	}
	pieces := []string{string(every), "-x", ";", "~", `#{pane_id} #(true) $HOME \; "'`, "日本語", strings.Repeat("long\n", maxInlineText)}
	want := strings.Join(pieces, "")
	file := filepath.Join(t.TempDir(), "got")
	p := spawn(t, s, fmt.Sprintf(`stty raw -echo -iexten; printf go; head -c %d >%q; printf done; cat`, len(want), file))
	must(t, p.Paste(await(t, p, shows("go")), "m1", pieces...))
	view := await(t, p, shows("done"))
	if got, _ := os.ReadFile(file); string(got) != want || view.Stamp != "m1" {
		t.Fatalf("got %.400q with stamp %q", got, view.Stamp)
	}
}

func TestForkedArgumentsArriveWhole(t *testing.T) {
	s := newServer(t)
	spawn(t, s, "cat")
	for _, want := range []string{"a;", "a b", `"$HOME" #{pane_id}`, "é"} {
		got, err := runClient(t.Context(), userClientCommand(t.Context(), s.socket, []string{"set", "-g", "@x", want}, []string{"show", "-gv", "@x"}))
		// tmux 3.4 prints a backslash before a variable's name, though not in a capture.
		if err != nil || strings.ReplaceAll(got, `\$`, "$") != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestScreenThatImitatesTheProtocol(t *testing.T) {
	s := newServer(t)
	// Blocks are numbered in sequence, so these cover the captures that follow.
	p := spawn(t, s, `awk -v now=$(date +%s) 'BEGIN {
		for (t = now; t < now + 5; t++) for (n = 0; n < 2000; n++) print (n % 2 ? "%end" : "%error"), t, n, 1
		print "%begin 1 1 1"; print "%exit"; print "last" }'; cat`)
	view := await(t, p, shows("last"))
	for range 5 {
		text, _, err := p.Scrollback(-view.History, len(view.Screen.Lines)-2)
		if got := strings.Count(text, "\n") + 1; err != nil || got != 5*2000+3 {
			t.Fatalf("got %d lines, %v", got, err)
		}
	}
}

func TestReplyWithItsOwnEndInside(t *testing.T) {
	var heard []string
	got, err := parseReply([]string{"%begin 5 7 1", "%error 5 7 1", "%end 5 7 1", "%end 5 7 1", "%output %1 x"},
		func(line string) { heard = append(heard, line) })
	if err != nil || !slices.Equal(got, []string{"%error 5 7 1", "%end 5 7 1"}) || !slices.Equal(heard, []string{"%output %1 x"}) {
		t.Fatalf("got %q, %v, and heard %q", got, err, heard)
	}
}

func TestPasteModeSplitAnywhere(t *testing.T) {
	for stream, want := range map[string]bool{
		`some text\033[?2004l and \033[?2004h> `: true,
		`\033[?2004h> go\015\012\033[?2004l`:     false,
	} {
		for i := range len(stream) {
			for j := i; j < len(stream); j++ {
				var a paneActivity
				for _, piece := range []string{stream[:i], stream[i:j], stream[j:]} {
					a.trackModes(piece)
				}
				if !a.isPasteModeKnown || a.isBracketed != want {
					t.Fatalf("%q cut at %d and %d: %+v", stream, i, j, a)
				}
			}
		}
	}
}

func TestChangedPaneGetsNoInput(t *testing.T) {
	for name, c := range map[string]struct {
		change  []string
		changed func(View) bool
	}{
		"copy mode":    {[]string{"copy-mode"}, func(view View) bool { return view.InMode }},
		"input off":    {[]string{"select-pane", "-d"}, func(view View) bool { return view.InputOff }},
		"moved cursor": {[]string{"send-keys", "x"}, shows("gox")},
		"dead":         {[]string{"send-keys", "C-d"}, isDead},
	} {
		t.Run(name, func(t *testing.T) {
			p := spawn(t, newServer(t), "printf go; exec cat")
			before := await(t, p, shows("go"))
			_, err := p.run(command(slices.Insert(c.change, 1, "-t", p.ID)...))
			must(t, err)
			now := await(t, p, c.changed)
			if name != "moved cursor" {
				before = now
			}
			for _, err := range []error{p.Paste(before, "m1", "text"), p.Press(before, "m1", "Enter")} {
				if !errors.Is(err, ErrChanged) {
					t.Fatalf("got %v", err)
				}
			}
			buffers, _ := p.run("list-buffers")
			if view := await(t, p, c.changed); view.Stamp != "" || shows("text")(view) || len(buffers) > 0 {
				t.Fatalf("stamp %q, buffers %q, screen %q", view.Stamp, buffers, view.Screen.Text())
			}
		})
	}
}

func TestDeathIsNoticed(t *testing.T) {
	p := spawn(t, newServer(t), "stty -echo; printf go; read x; exit 3")
	must(t, p.Press(await(t, p, shows("go")), "m1", "Enter"))
	await(t, p, func(view View) bool { return view.Dead && !view.InMode })
	if how, success := p.ExitStatus(); how != "status 3" || success {
		t.Fatalf("got %q, %v", how, success)
	}
	hooks, err := p.run(command("show-hooks", "-p", "-t", p.ID))
	if err != nil || !strings.Contains(strings.Join(hooks, " "), "pane-died") {
		t.Fatalf("hooks: %q, %v", hooks, err)
	}
}

func TestADeadPaneNeedsNoPID(t *testing.T) {
	for pid, want := range map[string]int{"4242": 4242, "": 0} {
		facts := strings.NewReplacer("#{pane_pid}", pid, "#{pane_dead}", "1", "#{@crux_stamp}", "m1").Replace(viewFormat)
		var view View
		_, _, err := view.parseStatus(regexp.MustCompile(`#{.*?}`).ReplaceAllString(facts, "0"))
		if err != nil || view.PID != want || !view.Dead || view.InMode || view.Stamp != "m1" {
			t.Errorf("with the pid %q: %+v, %v", pid, view, err)
		}
	}
}

func TestQuickExitsLeaveTheServerUp(t *testing.T) {
	s := newServer(t)
	var panes []*Pane
	for range 30 {
		panes = append(panes, spawn(t, s, "seq 500"))
	}
	for i, p := range panes {
		await(t, p, isDead)
		if i > 0 {
			must(t, p.Replace(panes[i-1]))
		}
	}
	if _, err := panes[0].Capture(); !errors.Is(err, ErrGone) {
		t.Fatalf("a replaced pane gave %v", err)
	}
}

func TestLostConnection(t *testing.T) {
	s := newServer(t)
	p := spawn(t, s, "printf go; cat")
	must(t, p.Paste(await(t, p, shows("go")), "m1", "text"))
	must(t, p.conn.cmd.Process.Kill())
	<-p.conn.closed
	if _, err := p.Capture(); !errors.Is(err, ErrDisconnected) {
		t.Fatalf("got %v", err)
	}
	panes, err := s.Panes()
	if err != nil || len(panes) != 1 || panes[0].Tag != p.Tag || await(t, panes[0], shows("gotext")).Stamp != "m1" {
		t.Fatalf("found %v, %v", panes, err)
	}
}

func TestTooOld(t *testing.T) {
	for version, want := range map[string]bool{"2.9a": true, "3.1c": true, "3.2": false, "next-3.10": false, "master": false} {
		if isTooOld(version) != want {
			t.Errorf("%s: want %v", version, want)
		}
	}
}

func TestTitlesAreReadWhateverTheUsersConfig(t *testing.T) {
	s := newServer(t)
	must(t, os.WriteFile(filepath.Join(os.Getenv("HOME"), ".tmux.conf"), []byte("set -gqw allow-set-title off\n"), 0o600))
	view := await(t, spawn(t, s, `printf '\033]2;Working\033\\ $HOME'; cat`), shows(" $HOME"))
	if view.Screen.Title != "Working" {
		t.Errorf("the title is %q", view.Screen.Title)
	}
}
