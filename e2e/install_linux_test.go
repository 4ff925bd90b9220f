//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"crux/pkg/types"
)

// Under make, the release's packages are in Go's cache already, so this only links.
func TestInstall(t *testing.T) {
	t.Parallel()
	fromClone, fromArchive := newTeam(t, installedTeam), newTeam(t, installedTeam)
	clone := fromClone.cloneCheckout()
	version := fromClone.shell(clone, "git rev-parse --short HEAD")
	platform := "linux_" + runtime.GOARCH + ".tar.gz"
	fromClone.shell(clone, `make install dist PACKAGES="$1"`, platform)

	archive := "crux_" + version + "_" + platform
	equal(t, fromArchive.shell(clone, "cd dist && sha256sum -c SHA256SUMS"), archive+": OK")
	fromArchive.shell(clone, `mkdir -m 700 ~/.local ~/.local/share && tar -xzf "dist/$1" -C ~/.local --strip-components=1`, archive)
	equal(t, fromArchive.shell(clone, "stat -c %a ~/.local/share"), "700")
	must(t, os.RemoveAll(clone))

	fromClone.useInstalled(version)
	fromArchive.useInstalled(version)
	fromArchive.runAsUnit()
}

const installedTeam = `
agents: {a: {plugin: fake, role: author}, b: {plugin: fake}}
routes: [{from: author, to: b, template: 'say {{.Reply}} again'}]`

// shell runs a script that must succeed, with no limit on its time.
func (tm *team) shell(dir, script string, args ...string) string {
	tm.Helper()
	cmd := exec.CommandContext(tm.Context(), "bash", append([]string{"-ec", script, "bash"}, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, tm.environ(), &stderr
	out, err := cmd.Output()
	if err != nil {
		tm.Fatalf("%s: %v\n%s\n%s", script, err, tail(string(out)), tail(stderr.String()))
	}
	return strings.TrimSpace(string(out))
}

// cloneCheckout returns a shallow clone of the files as they are now, committed or not,
// and lets Go build there from its caches alone.
func (tm *team) cloneCheckout() string {
	settings, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOFLAGS").Output()
	must(tm, err)
	must(tm, json.Unmarshal(settings, &tm.env))
	tm.env["GOPROXY"] = "off"
	checkout, err := filepath.Abs("..")
	must(tm, err)
	dir := tm.TempDir()
	tm.shell(dir, `
go telemetry off
git init -q --bare origin
snapshot() { git --git-dir=origin --work-tree="$checkout" -c user.name=test -c user.email=test@example.invalid -c maintenance.auto=false "$@"; }
checkout=$1
snapshot add -A
snapshot commit -qm Snapshot
git clone -q --depth 1 "file://$PWD/origin" crux`, checkout)
	return filepath.Join(dir, "crux")
}

// useInstalled checks what is in ~/.local, and runs a team with it.
func (tm *team) useInstalled(version string) {
	local := filepath.Join(tm.home, ".local")
	tm.env["PATH"] = local + "/bin:" + tm.env["PATH"]
	equal(tm, tm.shell(tm.root, "crux --version"), "crux version "+version)
	for file, part := range map[string]string{
		"man/man1/crux.1":                     "crux task add TEXT",
		"zsh/site-functions/_crux":            "#compdef crux",
		"fish/vendor_completions.d/crux.fish": "complete -c crux",
		"bash-completion/completions/crux":    "__start_crux crux",
		"crux/config.schema.json":             tm.crux("schema"),
		"doc/crux/docs/install.md":            "# Install",
		"doc/crux/CONTRIBUTING.md":            "# Contributing",
	} {
		contains(tm, tm.shell(local, `cat "share/$1"`, file), part)
	}
	tm.shell(tm.root, "crux up")
	program, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", tm.status().Supervisor.PID))
	must(tm, err)
	equal(tm, program, local+"/bin/crux")
	equal(tm, tm.shell(tm.root, "crux send author 'say hello' --wait"), "hello")
	tm.shell(tm.root, "crux wait --idle")
	tm.expectPrompts("b", "say hello again")
	tm.shell(tm.root, "crux down")
}

// runAsUnit does what systemd would with the installed unit: a start, a restart in
// the middle of a turn, and a stop.
func (tm *team) runAsUnit() {
	unit := tm.shell(tm.home, "cat .local/share/systemd/user/crux@.service")
	setting := func(name string) string {
		found := regexp.MustCompile("(?m)^" + name + "=(.+)$").FindStringSubmatch(unit)
		if found == nil {
			tm.Fatalf("the unit has no %s", name)
		}
		return found[1]
	}
	equal(tm, setting("KillMode"), "process") // so signals go to the main process alone
	start := func() (signal func(name string) result) {
		words := strings.Fields(setting("ExecStart"))
		ended := tm.start("", words[0], words[1:]...)
		tm.eventually("the supervisor", func() bool { return tm.try("status").status == 0 })
		return func(name string) result {
			must(tm, unix.Kill(tm.status().Supervisor.PID, unix.SignalNum(setting(name))))
			return ended()
		}
	}

	signal := start()
	id := tm.startTurn("b", "hold gate")
	agent := tm.agent("b").PID
	signal("RestartKillSignal")
	signal = start()
	tm.shell(tm.root, setting("ExecReload"))
	tm.openGate("gate")
	tm.awaitStatus(id, types.StatusDone)
	equal(tm, tm.message(id).Reply, "released gate")
	equal(tm, tm.agent("b").PID, agent)

	tm.mustSucceed(signal("KillSignal"), "the stop")
	equal(tm, tm.isAlive(agent), false)
}
