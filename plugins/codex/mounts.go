package codex

import (
	"os"
	"path/filepath"
	"runtime"

	"crux/internal/sandbox"
)

// On Linux, Codex closes a few names in each writable folder by mounting over them. It makes the missing mount
// points for a command or a patch, and removes them afterwards unless a registry in TMPDIR shows another user.
// Two Codexes with different TMPDIRs thus remove each other's, and bubblewrap fails if it was about to mount there.

// protectedNames are the names that Codex closes.
var protectedNames = []string{".git", ".agents", ".codex", ".aws"}

// tmpRepository is left open, since other programs would take all of /tmp for a repository if it existed.
const tmpRepository = "/tmp/.git"

// makeMountPoints creates the mount points in the folders that a sandbox shares with others. Codex still
// closes one that it did not make, but never removes it.
func makeMountPoints(box *sandbox.Sandbox) {
	if runtime.GOOS != "linux" {
		return
	}
	for _, folder := range box.Shared() {
		for _, name := range protectedNames {
			if path := filepath.Join(folder, name); path != tmpRepository {
				_ = os.Mkdir(path, 0o755) // it mostly exists; any other failure is for Codex to report
			}
		}
	}
}
