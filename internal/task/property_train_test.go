//go:build e2e

package task

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"crux/internal/config"
	"crux/internal/store"
	"crux/pkg/types"
)

// simulatedGate records each tree that passes. Two tasks' clash files fail it together, and an outage fails everything.
const simulatedGate = `test ! -e broken && test ! -e "$CRUX_ROOT/../outage" && test $(ls | grep -c ^clash-) -le 1 &&
	touch report && git rev-parse HEAD^{tree} >>"$CRUX_ROOT/../passed"`

// simulatedSigner stands for gpg. It fails while the key is locked.
const simulatedSigner = `#!/bin/sh
cat >/dev/null
test ! -e "$0.locked" || exit 1
printf '\n[GNUPG:] SIG_CREATED \n' >&2
printf '%s\n' '-----BEGIN PGP SIGNATURE-----' '' signed '-----END PGP SIGNATURE-----'
`

// obstacles are the files that keep a merge from landing, relative to the checkout.
var obstacles = []string{"../outage", "../signer.locked", ".git/BISECT_START"}

// runTrain fills the merge queue with tasks of two bases, some of which clash or conflict, and then acts at random.
func runTrain(t *testing.T, seed uint64) {
	s := newSimulation(t, seed, config.MergeManual, planned("t1"), planned("t2"), planned("t3"), planned("t4"), planned("t5"))
	s.Work.ParallelMerges = 2 + int(seed%3)
	s.must(os.WriteFile(filepath.Join(s.top, "../signer"), []byte(simulatedSigner), 0o755))
	s.sh(s.top, fmt.Sprintf(`git branch next; git config gpg.program "$PWD/../signer"; git config commit.gpgSign %t`, seed%2 == 0))
	pick(s, s.tasks[2:]...).Base = "next"
	s.isFinishing = true
	s.hasClashes = true
	for slices.ContainsFunc(s.tasks, func(t *store.Task) bool { return t.Status != types.TaskPassed }) {
		s.do(s.takeTurn)
		s.do(s.runJob)
	}
	s.isFinishing = false
	for _, at := range s.random.Perm(len(s.tasks)) {
		s.must(s.Merge(s.tasks[at]))
	}
	for turn := range 60 {
		if turn == 15 { // by chance alone, few runs would meet one
			s.sh(s.top, "touch "+obstacles[seed%3])
		}
		s.do(pick(s, append(slices.Repeat([]func(){s.runJob}, 12),
			s.applyLateResult, s.applyLateResult, s.takeTurn, s.changeBase, s.makeUserRequest, s.toggleObstacle, s.collectGarbage)...))
		s.checkBases()
	}
	for _, obstacle := range obstacles {
		s.must(os.RemoveAll(filepath.Join(s.top, obstacle)))
	}
	for len(s.lateResults) > 0 {
		s.do(s.applyLateResult)
	}
	s.hasClashes = false
	s.finish()
}

// applyLateResult hands the board a result that it may no longer want.
func (s *simulation) applyLateResult() {
	if len(s.lateResults) > 0 {
		s.apply(s.lateResults[0])
		s.lateResults = s.lateResults[1:]
	}
}

func (s *simulation) toggleObstacle() {
	script := fmt.Sprintf("rm %s 2>/dev/null || touch %[1]s", pick(s, obstacles...))
	s.Logf("user: %s", script)
	s.sh(s.top, script)
}

func (s *simulation) collectGarbage() { s.sh(s.top, "git prune --expire=now") }

// clashScript has a task's first turn add what goes with no other task's, and a later turn take that out.
func (s *simulation) clashScript(t *store.Task) string {
	if s.hasClashes && len(s.work[t.ID]) == 0 {
		return pick(s, "true", "touch clash-"+t.ID, "echo "+t.ID+" >shared")
	}
	return "rm -f clash-" + t.ID + "; ! grep -qs '<<<' shared || echo both >shared"
}
