//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
)

// Each tool answers a line with two of its own, in a habit of real programs.
func TestToolsWithOtherHabits(t *testing.T) {
	t.Parallel()
	for name, tool := range map[string]struct{ settings, script string }{
		"spinner": {`busy_pattern: 'thinking'`, `
			while read -r -p '> ' line; do
				for frame in - / '|'; do printf '\r%s thinking' "$frame"; done
				printf '\r\033[Kone %s\ntwo\n' "$line"
			done`},
		"alternate screen": {`ready_lines: 1`, `
			printf '\033[?1049h\033[H'
			while read -r -p '> ' line; do printf 'one %s\ntwo\n' "$line"; done`},
		"redrawn screen": {`ready_lines: 1`, `
			printf '\033[?1049h'
			while printf '\033[H\033[Jtitle\n%s\033[40H' "$log"; read -r -p '> ' line; do
				log+="> $line"$'\n'"one $line"$'\ntwo\n'
			done`},
		"raw mode": {`ready_lines: 1`, `
			stty -icanon -echo; printf '> '
			while IFS= read -r -n 1 key; do
				if [ -n "$key" ]; then line+=$key; printf %s "$key"; continue; fi
				printf '\none %s\ntwo\n> ' "$line"; line=
			done`},
		"input box": {`ready_lines: 3, busy_pattern: 'working'`, `
			rule=$(printf '─%.0s' $(seq 200))
			box() { printf '%s%s\n> \n%s\n%s\033[2A\r\033[2C' "$1" "$rule" "$rule" "$2"; }
			stty -icanon -echo; box $'hello\n' help
			while IFS= read -r -n 1 key; do
				if [ -n "$key" ]; then line+=$key; printf %s "$key"; continue; fi
				box $'\r\033[A\033[J'"you: $line"$'\n' working
				box $'\r\033[A\033[J'"one $line"$'\ntwo\n' help; line=
			done`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, oneFake)
			script := filepath.Join(tm.home, "tool")
			tm.write(script, tool.script)
			tm.configure(fmt.Sprintf("agents: {a: {plugin: tool}}\ngeneric_plugins: {tool: {binary: bash, args: [%q], ready_pattern: '^> $', %s}}", script, tool.settings))
			tm.crux("up")
			for _, text := range []string{"a", "a", "b"} {
				equal(t, tm.ask("a", text), "one "+text+"\ntwo")
			}
		})
	}
}
