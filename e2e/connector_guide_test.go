//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// quill answers with all that its session has been told.
const quill = `#!/bin/sh
[ "$1" = --version ] && echo quill 4.5.6 && exit
cat >>"$HOME/session-$2"
exec cat "$HOME/session-$2"
`

func TestTheGuidesConnectorsWork(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile("../docs/connectors.md")
	must(t, err)
	examples := regexp.MustCompile("(?s)```lua\n(.*?)```").FindAllStringSubmatch(string(guide), -1)
	equal(t, len(examples), 3)
	command, acp, recon := examples[0][1], examples[1][1], examples[2][1]

	tm := newTeam(t, "agents: {}")
	bin := filepath.Join(tm.home, "bin")
	tm.write(filepath.Join(tm.home, ".local", "bin", "quill"), quill)
	tm.write(filepath.Join(bin, "heron"), "#!/bin/sh\n[ \"$1\" = --acp ] && exec fakeacp\n")
	must(t, os.Symlink(acpBinary(), filepath.Join(bin, "fakeacp")))
	tm.confine(bin, "cat")
	add := func(source string) {
		tm.mustSucceed(tm.start(source, cruxBinary, "connectors", "add", "-", "--replace")(), source)
	}
	add(command)
	add(acp)
	scan := tm.crux("scan", "--json")
	contains(t, scan, `"name":"Heron","available":true`)
	contains(t, scan, `/.local/bin/quill","version":"4.5.6"`)
	equal(t, tm.crux("ask", "quill", "hello"), "hello")
	equal(t, tm.crux("ask", "heron", "say hello"), "hello")

	add(strings.Replace(command, "return connector", recon+"return connector", 1))
	tm.write(filepath.Join(tm.home, ".quill", "settings.json"), `{"mcpServers": {"notes": {"command": "notes-server"}}}`)
	tm.write(filepath.Join(tm.root, "QUILL.md"), "Be brief.")
	found := tm.crux("recon", "quill", "--json")
	contains(t, found, `"command":"notes-server"`)
	contains(t, found, `/QUILL.md","type":"project_instructions"`)
	contains(t, tm.crux("connectors", "test", "quill"), "api.quill.example")
}

// confine makes one folder the whole PATH, with links to some of the system's programs.
func (tm *team) confine(bin string, programs ...string) {
	must(tm, os.MkdirAll(bin, 0o700))
	for _, name := range programs {
		path, err := exec.LookPath(name)
		must(tm, err)
		must(tm, os.Symlink(path, filepath.Join(bin, name)))
	}
	tm.env["PATH"] = bin
}
