// Package scripts tests the scripts that make runs.
package scripts

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// stubProgram is a script that stands in for every program. As a package manager, it logs
// its call, and installs links to itself under the names of the real packages' programs.
const stubProgram = `#!/bin/sh
case ${0##*/} in
id) echo "$TEST_UID" ;;
uname) echo Linux ;;
node) echo "$TEST_NODE" ;;
env) shift; "$@" ;;
sudo) printf 'sudo ' >>"$TEST_LOG"; "$@" ;;
apt-get | brew)
	echo "${0##*/} $*" >>"$TEST_LOG"
	for package; do
		case $package in
		"$TEST_BROKEN") exit 100 ;;
		gcc) programs=cc ;; procps) programs=ps ;; iproute2) programs=ip ;; lua-check) programs=luacheck ;;
		openssh-client) programs=ssh-keygen ;;
		python) programs=python3 ;; sqlite) programs=sqlite3 ;; nodejs) programs=node ;; node) programs='node npm' ;;
		*) programs=$package ;;
		esac
		for program in $programs; do /bin/ln -sf stand-in "$PATH/$program"; done
	done ;;
esac
`

func TestSetup(t *testing.T) {
	const (
		all     = "run lint test"
		aptTmux = "apt-get update -q\napt-get install -qy tmux\n"
	)
	cases := map[string]struct {
		groups, has string
		// typed is the answer at a terminal. Without one, there is no terminal.
		typed, uid, node, broken string
		calls, says              string
		fails                    bool
	}{
		"the demo needs only tmux": {groups: "run", has: "go apt-get", calls: aptTmux},
		"nothing is missing":       {groups: "run", has: "go tmux apt-get", typed: "n\n"},
		"a fresh Debian": {
			groups: all, has: "go apt-get",
			calls: "apt-get update -q\napt-get install -qy tmux git git-crypt git-lfs openssh-client gcc procps iproute2 python3 sqlite3 chromium nodejs npm lua-check\n",
		},
		"a fresh Mac": {
			groups: all, has: "brew cc ps ssh-keygen", uid: "501",
			calls: "brew install go tmux git git-crypt git-lfs python sqlite google-chrome node luacheck\n",
		},
		"an ordinary user": {groups: "run", has: "go apt-get sudo", uid: "1000", calls: "sudo apt-get update -q\nsudo apt-get install -qy tmux\n"},
		"no sudo":          {groups: "run", has: "go apt-get", uid: "1000", fails: true, says: "As root, run: apt-get install tmux"},
		"yes":              {groups: "run", has: "go apt-get", typed: "\n", calls: aptTmux, says: "Run `apt-get install tmux`? [Y/n]"},
		"no":               {groups: "run", has: "go brew", typed: "n\n", fails: true, says: "Nothing was installed"},
		"no answer":        {groups: "run", has: "go apt-get", typed: "\x04", fails: true, says: "Nothing was installed"},
		"another system":   {groups: "run lint", has: "go node npm", fails: true, says: "install tmux luacheck yourself"},
		"apt has no Go":    {groups: "run", has: "apt-get", fails: true, says: "Install Go 1.26"},
		"a broken source":  {groups: "run", has: "go apt-get", broken: "update", calls: aptTmux},
		"a failed install": {groups: "run", has: "go apt-get", broken: "tmux", calls: aptTmux, fails: true},
		"an old Node.js": {
			groups: "test", has: "git git-crypt git-lfs ssh-keygen cc ps ip python3 sqlite3 chromium node npm", node: "v18.19.0",
			fails: true, says: "Node.js 20 or later, not v18.19.0",
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			bin, log := t.TempDir(), filepath.Join(t.TempDir(), "log")
			must(t, os.WriteFile(filepath.Join(bin, "stand-in"), []byte(stubProgram), 0o700))
			for _, program := range slices.Concat(strings.Fields(c.has), []string{"id", "uname", "env"}) {
				must(t, os.Symlink("stand-in", filepath.Join(bin, program)))
			}
			cmd := exec.Command("./setup.sh", strings.Fields(c.groups)...)
			cmd.Env = []string{
				"PATH=" + bin, "TEST_LOG=" + log, "TEST_BROKEN=" + c.broken,
				"TEST_UID=" + cmp.Or(c.uid, "0"), "TEST_NODE=" + cmp.Or(c.node, "v22.1.0"),
			}
			if c.typed != "" {
				cmd.Stdin = terminal(t, c.typed)
			}
			said, err := cmd.CombinedOutput()
			calls, _ := os.ReadFile(log) // none until the first call
			if (err != nil) != c.fails || string(calls) != c.calls || !strings.Contains(string(said), c.says) {
				t.Errorf("it ended with %v, said %q, and called %q", err, said, calls)
			}
		})
	}
}

// terminal returns a terminal at which a text has been typed.
func terminal(t *testing.T, typed string) *os.File {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { keyboard.Close() })
	must(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	must(t, err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { tty.Close() })
	_, err = keyboard.WriteString(typed)
	must(t, err)
	return tty
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
