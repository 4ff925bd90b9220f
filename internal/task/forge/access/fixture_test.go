package access

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/config"
)

func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Exit(m.Run())
}

// fakeGH answers as gh does: with a variable's token if there is one, and else with that of the host's sign-in.
const fakeGH = `#!/bin/sh
[ "$1 $2 $3" = "auth token --hostname" ] || exit 2
[ -z "$GH_ENTERPRISE_TOKEN" ] || exec echo "$GH_ENTERPRISE_TOKEN"
exec cat "$HOME/gh-$4"
`

const sshSettings = `
Host work github.com-home
  HostName GitHub.com
Host forge
  HostName git.example.com
Host git.example.org
  HostName 192.0.2.1
`

// fixture is a site whose repository is also its user's home.
type fixture struct {
	*site
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	dir := t.TempDir()
	env := environment{"HOME=" + dir, "PATH=" + dir + ":" + os.Getenv("PATH")}
	f := fixture{&site{dir: dir, cfg: config.Forge{Remote: "origin"}, env: env}, t}
	f.write("gh", fakeGH)
	f.write("ssh-config", sshSettings)
	f.run("init", "-q", "--template=")
	f.run("config", "core.sshCommand", "ssh -F ssh-config")
	return f
}

func (f fixture) write(name, text string) {
	f.t.Helper()
	path := filepath.Join(f.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) run(args ...string) {
	f.t.Helper()
	if out, err := exec.Command("git", append([]string{"-C", f.dir}, args...)...).CombinedOutput(); err != nil {
		f.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
}

func (f fixture) setRemote(address string) { f.run("config", "remote.origin.url", address) }
