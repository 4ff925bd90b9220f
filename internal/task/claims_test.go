package task

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"crux/internal/glob"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// Random plans meet conflicts, splits, cancels and retries. No two tasks ever work on the same files, and all finish.
func TestClaimsExcludeAndNeverDeadlock(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		options := func() string {
			files := []string{"a", "b", "c", "{a,b}", "{b,c}", "**", `""`}[random.IntN(7)]
			return fmt.Sprintf("files=%s priority=%d", files, random.IntN(3))
		}
		s := newSession(t)
		s.do("team a:dev b:dev c:dev & work retries=100")
		for i := range 7 {
			after := ""
			if i > 0 && random.IntN(3) == 0 {
				after = fmt.Sprint(" after=t", random.IntN(i))
			}
			s.do(fmt.Sprint("give t", i, " ", options(), after))
		}
		for round := 0; slices.ContainsFunc(s.tasks, func(t *store.Task) bool { return t.Status != types.TaskMerged }); round++ {
			moves := possibleMoves(s, round < 30, options)
			if len(moves) == 0 || round > 300 {
				t.Fatalf("seed %d: the tasks do not finish: %v", seed, s.do("show "+strings.Join(idsOf(s.tasks), " ")))
			}
			moves[random.IntN(len(moves))]()
			s.settle()
			running := slices.DeleteFunc(slices.Clone(s.open), func(t *store.Task) bool {
				return t.Progress.Step == stepQueued || t.AwaitsParts
			})
			for i, x := range running {
				for _, y := range running[:i] {
					if glob.Compile(x.Files).Overlaps(glob.Compile(y.Files)) {
						t.Fatalf("seed %d: %s %v and %s %v run at once", seed, x.ID, x.Files, y.ID, y.Files)
					}
				}
			}
		}
	}
}

// possibleMoves returns what may happen next to any of the tasks.
func possibleMoves(s *session, hasTrouble bool, options func() string) (moves []func()) {
	play := func(steps string) { moves = append(moves, func() { s.do(steps) }) }
	for _, agent := range s.members {
		if agent.Message.ID != "" {
			play("answers " + agent.Name)
		} else if !agent.IsIdle {
			play("ready " + agent.Name)
		}
	}
	for _, t := range s.tasks {
		switch step := t.Progress.Step; {
		case t.Status == types.TaskCancelled:
			play("retry " + t.ID)
		case step == stepInTurn && hasTrouble && s.member(t.Agent).hasMessageOf(t):
			play(fmt.Sprintf("give p%d by=%s %s", len(s.tasks), t.Agent, options()))
			play("cancel " + t.ID)
		case step == stepRunningGates:
			play("passes " + t.ID)
		case step == stepTryingMerge && hasTrouble && t.Retries == 0:
			play("built " + t.ID + " conflict=f")
		case step == stepTryingMerge || isLandingStep(step):
			moves = append(moves, func() { s.endJob(t.ID, step, Result{candidate: worktree.Candidate{Commit: t.ID}}) })
		}
	}
	return moves
}

func idsOf(tasks []*store.Task) (ids []string) {
	for _, t := range tasks {
		ids = append(ids, t.ID)
	}
	return ids
}
