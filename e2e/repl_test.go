//go:build e2e

package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

// These programs are real, and know nothing of crux.
func TestRealREPLs(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 10_000)
	for binary, repl := range map[string]struct {
		settings string
		turns    [][2]string
		failing  [2]string
	}{
		"python3": {`args: [-i, -q], ready_pattern: '^(>>>|\.\.\.) $', error_pattern: '^(\w+Error: .+)'`, [][2]string{
			{"6 * 7", "42"}, {"x = 'naïve 日本語'", ""}, {"print(x)", "naïve 日本語"},
			{"def double(n):\n\treturn 2 * n\n\nprint(double(4))\nprint('done')", "8\ndone"},
			{"len('" + long + "')", "10000"},
			{"import time; print('>>> '); time.sleep(0.2); print('end')", ">>>\nend"},
		}, [2]string{"1 / 0", "ZeroDivisionError: division by zero"}},
		"node": {`ready_pattern: '^(>|\.\.\.|\|) $', error_pattern: '^Uncaught (.+)'`, [][2]string{
			{"6 * 7", "42"}, {"Math.PI.toFixed(2)", "'3.14'"}, {"[1, 2].map(n =>\nn * 2)", "[ 2, 4 ]"},
		}, [2]string{"missing", "ReferenceError: missing is not defined"}},
		"sqlite3": {`ready_pattern: '^(sqlite|   \.\.\.)> $', error_pattern: '^(?:Parse |Runtime )?[Ee]rror.*?: (.+)'`, [][2]string{
			{"create table t (n);", ""}, {"insert into t values (1), (2);\nselect sum(n)\nfrom t;", "3"},
		}, [2]string{"select * from missing;", "no such table: missing"}},
		"bash": {`args: [--norc], ready_pattern: '[$#] $', error_pattern: '(.*command not found)'`, [][2]string{
			{"echo $((6 * 7))", "42"}, {"for i in 1 2; do\n\techo $i\ndone", "1\n2"}, {"printf 'no newline'", "no newline"},
			{"echo " + long + " | wc -c | tr -d ' '", "10001"}, {"printf '\\033[H\\033[2J'; echo cleared", "cleared"},
		}, [2]string{"no-such-program", "command not found"}},
	} {
		t.Run(binary, func(t *testing.T) {
			_, err := exec.LookPath(binary)
			must(t, err)
			tm := startTeam(t, "agents: {a: {plugin: repl, env: {PYTHON_BASIC_REPL: 1}}}\ngeneric_plugins: {repl: {binary: "+binary+", "+repl.settings+"}}")
			tm.mustFail(1, repl.failing[1], "send", "a", repl.failing[0], "--wait")
			for _, turn := range repl.turns {
				equal(t, tm.ask("a", turn[0]), turn[1])
			}
		})
	}
}
