//go:build e2e && agents

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestReadmesQuickStart takes the team file and the commands from the README's text.
func TestReadmesQuickStart(t *testing.T) {
	readme, err := os.ReadFile("../README.md")
	must(t, err)
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```.*?```sh\n(.*?)```").FindStringSubmatch(string(readme))
	if blocks == nil {
		t.Fatal("the README has no team file with commands after it")
	}
	tm := newRealTeam(t, blocks[1], claudeCode)
	tm.env["PATH"] = filepath.Dir(cruxBinary) + string(os.PathListSeparator) + tm.env["PATH"]
	const program = "print([n for n in range(2, 99) if all(n % d for d in range(2, n))][19])"
	tm.model.Script("Print the 20th prime", "SAY:"+program)

	printed := map[string]string{}
	for line := range strings.Lines(blocks[2]) {
		command := strings.Fields(line)[1]
		if command == "attach" {
			term := tm.newTerminal(false, "sh", "-c", line)
			term.awaitScreen("1 Agents")
			term.awaitScreen("python (engineer)")
			continue
		}
		printed[command] = tm.succeeded(tm.start("", "sh", "-c", line)(), line)
	}
	equal(t, printed["send"], program)
	equal(t, printed["wait"], "71")
	contains(t, printed["messages"], "71")
	tm.refused(1, "not running", "status")
}
