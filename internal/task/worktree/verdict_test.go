package worktree

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"crux/internal/config"
	"crux/internal/project"
)

// countingGate counts its runs, and fails while the checkout has the file "down".
const countingGate = `echo >>"$CRUX_ROOT/.git/runs"; test ! -e "$CRUX_ROOT/down"`

func (f *fixture) wantRuns(want int) {
	f.Helper()
	f.want(f.user("wc -l <.git/runs"), fmt.Sprint(want))
}

func TestTheDigestIsAsReleased(t *testing.T) {
	work := config.Work{Copy: []string{".env"}, Setup: "make", Hooks: true, ParallelMerges: 3}
	work.Gates = []config.Gate{{Name: "test", Run: "go test", Timeout: time.Minute, Retries: 2, IsExclusive: true}}
	want := project.Key(`[".env"] "make" [{test go test 1m0s}] true`)
	if got := SettingsDigest(work); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestATreeIsGatedOnceUnderTheSameConditions(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "echo 1 >cache; touch down")
	f.work.Copy = []string{"cache"}
	f.setGate(countingGate)
	run := func(wantRuns int) {
		t.Helper()
		must(f.RunGates(t.Context(), f.task("t"), "main", f.work))
		f.wantRuns(wantRuns)
	}
	run(1)
	f.user("rm down")
	run(2)
	f.user("git commit -q --amend -m reworded")
	run(2)
	f.user("echo 22 >cache")
	run(3)
	f.work.Setup = "true"
	run(4)
}

func TestACandidateLandsOnlyOnTheFilesThatItWasBuiltOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.doTask("one", "touch one")
	f.doTask("two", "touch two")
	ahead := must(f.MakeCandidate(t.Context(), f.task("one"), f.check("one").Change, "", f.work)).Commit
	behind := must(f.MakeCandidate(t.Context(), f.task("two"), f.check("two").Change, ahead, f.work)).Commit
	if _, err := f.Sign(t.Context(), "main", behind); !errors.Is(err, ErrMoved) {
		t.Fatalf("got %v before the one ahead has landed", err)
	}
	f.land("one")
	f.user("git commit -q --amend -m reworded; git prune --expire=now")
	must(0, f.Land(t.Context(), "main", must(f.Sign(t.Context(), "main", behind)), "crux/dev/two", behind))
	f.want(f.user("ls; git log --format=%s"), "a b one two Merge it reworded first")
}

func TestTheBaseIsJudgedOnceWhileItsVerdictIsTrusted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.setGate(countingGate)
	first := f.user("git rev-parse main")
	judge := func(trust Trust) BaseVerdict { return must(f.JudgeBase(t.Context(), first, false, trust, f.work)) }
	hour := Trust{Pass: time.Hour, Failure: time.Hour}
	var asking sync.WaitGroup
	for range 3 {
		asking.Go(func() { judge(hour) })
	}
	asking.Wait()
	f.user("touch down")
	f.want(judge(hour).FailedGate, "")
	f.wantRuns(1)

	f.user("touch -t 200001010000 .git/crux-state/worktrees/_verdicts/*")
	f.want(judge(Trust{Pass: time.Minute}).FailedGate, "test")
	f.user("rm down; touch c; git add c; git commit -qm c")
	f.want(fmt.Sprint(judge(hour)), fmt.Sprint(BaseVerdict{FailedGate: "test", Tip: f.user("git rev-parse main"), HasMoved: true}))
	f.wantRuns(2)
	f.want(judge(Trust{}).FailedGate, "")
}
