//go:build e2e

package browser

import (
	"strings"
	"testing"
)

func TestTypingKeepsTheTextAndSubmitsNothing(t *testing.T) {
	b := firstTab(t)
	ctx := t.Context()
	const awkward = "שלום 世界 👩‍👩‍👧 \"'`${sent++}` </script><b>\\n"
	for selector, read := range map[string]string{"#area": "area.value", "#controlled": "model", "#editor": "editor.innerText"} {
		for _, text := range []string{awkward, awkward + "\n\n  indented\n\ttab", strings.Repeat(strings.Repeat("long ", 10)+"line\n", 2000) + awkward} {
			must(t, b.run(`area.value = controlled.value = editor.innerHTML = ""`))
			must(t, b.Click(ctx, selector))
			must(t, b.Type(ctx, text))
			must(t, b.Type(ctx, "!"))
			b.want(read, text+"!")
		}
	}
	must(t, b.Click(ctx, "#line"))
	must(t, b.Type(ctx, "one\r\ntwo"))
	must(t, b.Type(ctx, "\n"))
	b.want("line.value", "one two ")
	if len(b.warnings) != 2 {
		t.Errorf("the warnings are %q", b.warnings)
	}
	must(t, b.Click(ctx, "#short"))
	wantError(t, b.Type(ctx, "four"), "room for only 3")
	must(t, b.run("short.blur()"))
	wantError(t, b.Type(ctx, "lost"), "click the page's input first")
	b.want("[sent, keys.length, short.value]", "[0 0 ]")
}

func TestClicksAndKeys(t *testing.T) {
	b := firstTab(t)
	ctx := t.Context()
	must(t, b.Click(ctx, ".send"))
	must(t, b.Click(ctx, `[id='a"b']`))
	must(t, b.Click(ctx, "#covered"))
	b.want("sent", "12")
	for _, key := range []string{"A", "Shift+Enter", "+", "é", "Backspace", "enter"} {
		must(t, b.Press(ctx, "#area", key))
	}
	must(t, b.Press(ctx, "", "Escape"))
	b.want("[sent, area.value, keys[1], keys[5], keys[6]]", "[13 A\n+ Enter,13,true,area Enter,13,false,area Escape,27,false,area]")
	wantError(t, b.Press(ctx, "#area", "Hyper+Return"), "is not a key")
	wantError(t, b.Press(ctx, "form", "Enter"), "does not take the focus")
	wantError(t, b.Click(ctx, "#none"), `"#none" matches no element`)
	wantError(t, b.Click(ctx, "#off"), "disabled")
	wantError(t, b.Click(ctx, `'); sent++; ('`), "not valid CSS")
	_, err := b.WaitFor(ctx, "##", 1000, 0)
	wantError(t, err, "not a valid CSS selector")
	b.want("sent", "13")
}
