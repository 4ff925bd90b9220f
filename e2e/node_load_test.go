//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

// post sends through the API, which spares a process for each message.
func (tm *team) post(client *api.Client, to, text string) string {
	tm.Helper()
	sent, err := api.Send.Do(tm.Context(), client, types.SendRequest{To: to, Text: text})
	must(tm, err)
	return sent[0].ID
}

// thousandMessages sends them in rounds, and each round meets a fault while its
// messages are under way. The agents' own logs are the judge.
func (tr trial) thousandMessages() {
	const total = 1008
	random := rand.New(rand.NewPCG(8, 1))
	machines := map[string]*machine{"a": tr.one, "b": tr.two, "c": tr.one, "d": tr.one, "e": tr.two, "f": tr.two}
	addresses := []string{"a", "b", "c", "d", "e", "f", "dev", "rest"}
	taken := func() (n int) {
		for agent, m := range machines {
			log, _ := os.ReadFile(filepath.Join(m.logs, agent+".log")) // none until the first entry
			n += bytes.Count(log, []byte("\n"))
		}
		return n
	}
	// Only a standstill counts as a hang.
	awaitTaken := func(want int) {
		for seen := taken(); seen < want; seen = taken() {
			tr.eventually("a message to be taken", func() bool { return taken() > seen })
		}
	}
	faults, before := tr.faults(random), len(tr.messages())
	texts, sent := numbered("say load %d", total), 0
	for round, fault := range faults {
		client, first := api.NewClient(project.Project(tr.root)), sent
		for ; sent < total*(round+1)/len(faults); sent++ {
			tr.post(client, addresses[random.IntN(len(addresses))], texts[sent])
		}
		awaitTaken(first + 1 + random.IntN((sent-first)*3/4))
		fault()
	}
	awaitTaken(total)
	tr.crux("wait", "--idle")

	want := map[string][]string{}
	for _, m := range tr.messages()[before:] {
		equal(tr, fmt.Sprintf("%s %s %s say %s", m.ID, m.Status, m.Error, m.Reply), fmt.Sprintf("%s done  %s", m.ID, m.Text))
		want[m.Agent] = append(want[m.Agent], m.Text)
	}
	for agent, m := range machines {
		// A role's message that was given back may be taken out of its turn.
		equal(tr, strings.Join(slices.Sorted(slices.Values(m.readLog(agent))), ","), strings.Join(slices.Sorted(slices.Values(want[agent])), ","))
	}
}

func (tr trial) faults(random *rand.Rand) []func() {
	faults := []func(){
		func() { tr.killSupervisor(); tr.up() },
		func() { tr.one.crash(); tr.one.run() },
		func() { tr.two.crash(); tr.killSupervisor(); tr.two.run(); tr.up() },
		func() { tr.one.drop(); tr.two.drop() },
		func() { tr.two.cut(); tr.ask("a", "say meanwhile", "--priority", "high"); tr.two.drop(); tr.two.heal() },
	}
	if *thorough {
		faults = slices.Repeat(faults, 8)
	}
	if tr.outside != nil {
		faults = append(faults, tr.outside.killLeader)
	}
	random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	return faults
}
