package tmux

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestCapturesArriveWhole(t *testing.T) {
	const text = `é語🙂 a\b \\033 \t $HOME \$x "q" 'r' \`
	p := spawn(t, newServer(t), "printf '\\033[31m'; cat <<'END'\n"+text+"\nlast\nEND\ncat")
	view := await(t, p, shows("last"))
	plain, _, err := p.Scrollback(0, 2)
	must(t, err)
	plain = regexp.MustCompile(` +\n`).ReplaceAllString(plain, "\n") // tmux 3.2 pads joined rows
	if plain != text+"\nlast\n" || strings.TrimSpace(view.Screen.Text()) != text+"\nlast" {
		t.Fatalf("got %q and %q", plain, view.Screen.Text())
	}
	if buffers, _ := p.run("list-buffers"); len(buffers) > 0 {
		t.Fatalf("%q is left", buffers)
	}
}

func TestServerKeepsNothingOfCapturesAndKeys(t *testing.T) {
	p := spawn(t, newServer(t), "stty raw -echo; seq -f '%0150g\r' 45; echo last; cat >/dev/null")
	await(t, p, shows("last"))
	pid, err := p.run(command("display", "-p", "#{pid}"))
	must(t, err)
	const rounds = 300
	keys := strings.Fields(strings.Repeat("x ", 200))
	residentAfterWork := func() (kilobytes int) {
		for range rounds {
			view, err := p.Capture()
			must(t, err)
			must(t, p.Press(view, "m1", keys...))
		}
		status, err := os.ReadFile("/proc/" + pid[0] + "/status")
		must(t, err)
		_, rest, _ := strings.Cut(string(status), "RssAnon:")
		_, err = fmt.Sscan(rest, &kilobytes)
		must(t, err)
		return kilobytes
	}
	// Either leak is over 6 KB a round.
	first := residentAfterWork()
	last := residentAfterWork()
	if last-first > 3*rounds {
		t.Fatalf("tmux grew from %d KB to %d KB", first, last)
	}
}
