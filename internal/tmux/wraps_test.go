package tmux

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

func TestWrapsKeepTheSpacesAtABreak(t *testing.T) {
	p := spawn(t, newServer(t), "read x; printf 'short\\n%s\\nabcdefgh    ij一二三四五六\\nend' 0123456789; read x")
	_, err := p.run(command("resize-window", "-t", p.ID, "-x", "10", "-y", "9"))
	must(t, err)
	must(t, p.ForceKeys("Enter"))
	wraps, err := p.Wraps(await(t, p, shows("end")))
	must(t, err)
	if want := map[int]string{3: "abcdefgh  ", 4: "  ij一二三"}; wraps == nil || !maps.Equal(wraps.Rows, want) {
		t.Errorf("got %+v, want the rows %v", wraps, want)
	}
}

func TestWrapsFindTheStartOfALineInTheHistory(t *testing.T) {
	line := strings.Repeat("0123456789", 20)
	p := spawn(t, newServer(t), fmt.Sprintf("read x; printf '%send'; read x", line))
	_, err := p.run(command("resize-window", "-t", p.ID, "-x", "10", "-y", "5"))
	must(t, err)
	must(t, p.ForceKeys("Enter"))
	wraps, err := p.Wraps(await(t, p, shows("end")))
	must(t, err)
	if wraps == nil || wraps.Above != line[:160] || wraps.Cut {
		t.Fatalf("got %+v", wraps)
	}
	must(t, p.ClearHistory())
	wraps, err = p.Wraps(await(t, p, shows("end")))
	if err != nil || wraps == nil || !wraps.Cut {
		t.Errorf("with no history: %+v, %v", wraps, err)
	}
}

func TestCtrlCIsCountedHoweverItIsSpelt(t *testing.T) {
	p := spawn(t, newServer(t), "trap '' INT; echo ready; cat")
	await(t, p, shows("ready"))
	want := 0
	for keys, presses := range map[string]int{"C-c": 1, "a C-c b": 1, "^C": 1, "\x03": 1, "-H 03": 1, "0x3": 1, "C-u": 0, "3": 0, "abC-c": 0} {
		must(t, p.ForceKeys(strings.Fields(keys)...))
		view, err := p.Capture()
		must(t, err)
		want += presses
		if view.Interrupts != want {
			t.Fatalf("after %q the count is %d, want %d", keys, view.Interrupts, want)
		}
	}
}
