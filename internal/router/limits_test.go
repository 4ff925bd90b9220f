//go:build e2e

package router

import (
	"cmp"
	"errors"
	"strings"
	"testing"

	"crux/internal/config"
	"crux/internal/runner"
	"crux/internal/store"
	"crux/internal/testutil/limittest"
	"crux/pkg/types"
)

// defaultBoard has the agents a and b, and the limits of an empty team file.
func defaultBoard() *board {
	b := newBoard(store.Snapshot{})
	b.setTeam(Team{Members: []Member{{Name: "a", Role: "dev"}, {Name: "b", Role: "qa"}}, Limits: config.Empty("/").Limits}, start)
	return b
}

func (b *board) sendMany(n int, from, text string) (err error) {
	for ; n > 0 && err == nil; n-- {
		_, err = b.send(outgoing{SendRequest: types.SendRequest{From: from, To: "a", Text: text}}, nil, start)
	}
	return err
}

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 256) {
		return
	}
	limittest.Edge(t, "Text of a message", "over the limit of 1 MiB", func(n int) error {
		return defaultBoard().sendMany(1, types.User, strings.Repeat("x", n))
	})
	limittest.Edge(t, "Open messages in the team", "limits.max_queue", func(n int) error {
		return defaultBoard().sendMany(n, types.User, "x")
	})
	limittest.Edge(t, "Text of all open messages", "full at 256 MiB", func(n int) error {
		b := defaultBoard()
		return cmp.Or(b.sendMany(n/types.MaxMessageSize, types.User, strings.Repeat("x", types.MaxMessageSize)), b.sendMany(n%types.MaxMessageSize, types.User, "x"))
	})
	limittest.Edge(t, "Messages from one agent in a minute", "max_rate", func(n int) error {
		return defaultBoard().sendMany(n, "b", "x")
	})
	limittest.Edge(t, "Hops in a chain of messages", "max_hops", func(n int) (err error) {
		b, sent := defaultBoard(), []*store.Message{nil}
		for hop := 0; hop <= n && err == nil; hop++ {
			sent, err = b.send(outgoing{SendRequest: types.SendRequest{From: "b", To: "a", Text: "x"}}, sent[0], start)
		}
		return err
	})
	attempts := func(result runner.Result) func(int) error {
		return func(n int) error {
			b := defaultBoard()
			must(t, b.sendMany(1, types.User, "x"))
			m := b.open["m1"]
			for range n {
				if m.Status != types.StatusQueued {
					return errors.New(string(m.Status) + ": " + m.Error)
				}
				b.setStatus(m, types.StatusDelivering, start)
				b.requeueOrGiveUp(m, runner.Report{Result: result}, start)
			}
			return nil
		}
	}
	limittest.Edge(t, "Attempts that end in a usage limit", "failed: gave up", attempts(runner.Limited))
	limittest.Edge(t, "Attempts that end in a network error", "failed: gave up", attempts(runner.Unreachable))
}
