//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crux/e2e/testprog"
	"crux/pkg/types"
)

// The build sees the adapter and the changed loader through an overlay.
func TestNineMethodsAndOneLineMakeAnAdapter(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "")
	tm.configure(fmt.Sprintf("agents: {a: {plugin: nine, args: [%q, -dir, %q]}}", fakeBinary, tm.logs))
	repository, err := filepath.Abs("..")
	must(t, err)
	folder := filepath.Join(repository, "internal", "pluginloader")
	loader, err := os.ReadFile(filepath.Join(folder, "loader.go"))
	must(t, err)
	changed, overlay, built := filepath.Join(tm.home, "loader.go"), filepath.Join(tm.home, "overlay.json"), filepath.Join(tm.home, "crux")
	tm.write(changed, strings.Replace(string(loader), `"claude":`, `"nine": func() plugins.AgentPlugin { return nine{} },`+"\n"+`"claude":`, 1))
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {
		filepath.Join(folder, "loader.go"): changed, filepath.Join(folder, "nine.go"): filepath.Join(repository, "e2e", "testdata", "nine.go"),
	}})
	must(t, err)
	tm.write(overlay, string(replacements))
	must(t, testprog.Build(built, "crux/cmd/crux", "-overlay", overlay))

	tm.mustSucceed(tm.start("", built, "up")(), "up")
	equal(t, tm.ask("a", "two\nlines"), "TWO\nLINES")
	tm.mustFail(1, "failed: it broke", "send", "a", "Oops: it broke", "--wait")
	equal(t, tm.ask("a", "fine"), "FINE")
	tm.awaitState("a", types.StateReady)
	tm.crux("send", "a", "slow down")
	parked := tm.awaitState("a", types.StateRateLimited)
	equal(t, parked.Until.Sub(parked.Since).Round(time.Hour), time.Hour)
}
