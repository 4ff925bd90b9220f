//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"crux/internal/project"
	"crux/internal/store"
	"crux/internal/traffic"
	"crux/pkg/types"
)

func TestPruning(t *testing.T) {
	t.Parallel()
	const team = oneFake + "\nkeep: {messages: %[1]s, events: %[1]s, traffic: %[1]s}"
	tm := newTeam(t, fmt.Sprintf(team, "5d"))
	p := project.Project(tm.root)
	must(t, p.Prepare())
	stored, err := store.Open(p.State("crux.db"))
	must(t, err)
	recorded, err := traffic.Open(p.State(traffic.File), 0)
	must(t, err)
	defer recorded.Close()
	for i, days := range []int{9, 3} {
		id, at := store.MessageID(int64(i+1)), time.Now().AddDate(0, 0, -days)
		m := types.Message{From: types.User, To: "a", Thread: id, Type: types.TypeTask, Status: types.StatusDone, Text: "say old", Created: at, Updated: at}
		must(t, stored.Commit(&store.Batch{
			Added:  []*store.Message{{Message: m, Seq: int64(i + 1), Key: "key-" + id}},
			Events: []types.Event{{Time: at, Kind: types.EventMessage, ID: id, Status: m.Status}},
		}))
		must(t, recorded.Add(t.Context(), traffic.Exchange{Agent: "a", Started: at}))
	}
	must(t, stored.Close())
	awaitLeft := func(want int) {
		t.Helper()
		tm.eventually(fmt.Sprint(want, " of each to be left"), func() bool {
			exchanges, err := recorded.List(t.Context(), traffic.Query{})
			events := slices.DeleteFunc(tm.events(), func(e types.Event) bool { return e.Kind != types.EventMessage })
			return err == nil && len(exchanges) == want && len(events) == want && len(tm.messages()) == want
		})
	}
	tm.crux("up")
	awaitLeft(1)

	tm.configure(fmt.Sprintf(team, "1d"))
	tm.eventually("the shorter keep to be pending", func() bool { return slices.Contains(tm.status().Pending, "keep shortened, which deletes history") })
	awaitLeft(1)
	tm.crux("reload")
	awaitLeft(0)

	tm.killSupervisor()
	tm.crux("up")
	tm.mustFail(1, "was used for m2, which has been pruned", "send", "a", "say old", "--key", "key-m2")
	equal(t, tm.crux("send", "a", "say new"), "m3")
	equal(t, tm.crux("wait", "m3"), "new")
	tm.expectPrompts("a", "say new")
}

// awaitNoCopyOf waits until no agent's state folder has a text, which only the store should keep.
func (tm *team) awaitNoCopyOf(text string) {
	tm.Helper()
	tm.eventually("the agents' folders to lose "+text, func() bool {
		return tm.start("", "grep", "-rl", text, project.Project(tm.root).State("agents"))().status == 1
	})
}

func TestOnlyTheStoreKeepsTextsAndReplies(t *testing.T) {
	tm := startMembers(t, lineAndConnector)
	for _, ending := range []string{"", "down"} {
		equal(t, tm.ask("a", "say private"), "private")
		equal(t, tm.ask("b", "private"), "did private")
		if ending != "" {
			tm.crux(ending)
		}
		tm.awaitNoCopyOf("private")
	}
}
