//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// On a disk that ignores case, one folder has several paths, none of them a link. A bind mount is the same.
func TestTwoPathsOfOneFolderAreOneTeam(t *testing.T) {
	t.Parallel()
	tm := inRepository(newTeam(t, oneFake))
	other := filepath.Join(filepath.Dir(tm.root), "Shop")
	must(t, os.Mkdir(other, 0o700))
	there := func(script string) result {
		const mount = `mount --bind . "$1"; cd "$1"; `
		return tm.start("", "unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-ec", mount+script, cruxBinary, other)()
	}
	if tried := there("true"); tried.status != 0 && os.Getenv("CI") != "true" {
		t.Skipf("this user may not mount: %s", tried.err)
	}
	tm.crux("up")
	pids := tm.processes()
	equal(t, there(`"$0" up >/dev/null; "$0" send a "say here" --wait`), result{out: "here"})
	equal(t, tm.message("m1").Reply, "here")
	contains(t, there(`"$0" down`).out, "has stopped")
	for _, pid := range pids {
		equal(t, tm.isAlive(pid), false)
	}
}
