//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"crux/internal/api"
	"crux/internal/connector/acp"
	"crux/internal/connector/session"
	"crux/internal/project"
	"crux/pkg/types"
)

func medianOf(turn func()) float64 {
	times := make([]time.Duration, 300)
	for i := range times {
		start := time.Now()
		turn()
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

type unwatched struct{}

func (unwatched) Show(session.Update)                                    {}
func (unwatched) Permit(context.Context, session.PermissionRequest) bool { return false }

// BenchmarkConnectorTurn times one ACP agent's turn: spoken to directly, through
// its connector, and as a member, from the send to the reply on the supervisor's socket.
func BenchmarkConnectorTurn(b *testing.B) {
	ctx, program := b.Context(), acpBinary()
	agent, err := acp.Start(ctx, acp.Program{Path: program, Env: []string{}}, session.Settings{}, unwatched{})
	must(b, err)
	defer agent.Close()
	_, err = agent.NewSession(ctx, os.TempDir(), "")
	must(b, err)
	b.ReportMetric(medianOf(func() {
		reply, err := agent.Prompt(ctx, "say hi", false, false)
		must(b, err)
		equal(b, reply.Text, "hi")
	}), "direct-ms")

	tm := newTeam(b, fmt.Sprintf("agents: {a: {plugin: acp, command: %q}}", program))
	const turns = 1000
	start := time.Now()
	replies := tm.mustSucceed(tm.start(strings.Repeat("say hi\n", turns), cruxBinary, "chat", "acp", "--", program)(), "chat")
	b.ReportMetric(time.Since(start).Seconds()*1000/turns, "connector-ms")
	equal(b, strings.Count(replies, "hi"), turns)

	tm.crux("up")
	client := api.NewClient(project.Project(tm.root))
	b.ReportMetric(medianOf(func() {
		sent, err := api.Send.Do(ctx, client, types.SendRequest{To: "a", Text: "say hi"})
		must(b, err)
		done, err := api.Wait.Do(ctx, client, api.WaitRequest{ID: sent[0].ID})
		must(b, err)
		equal(b, done.Message.Reply, "hi")
	}), "member-ms")
	b.ReportMetric(0, "ns/op")
}
