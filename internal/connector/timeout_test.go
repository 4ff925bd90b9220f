package connector

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
)

func TestOnlyTheCallersDeadlineIsReportedAsOne(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	script := catalog.Script{Path: "try.lua", Source: "while true do end"}
	ours, cancel := withTimeout(t.Context(), 0)
	defer cancel()
	if _, err := FreshFingerprint(ours, script); err == nil || err.Error() != "try.lua: timed out after 0s" || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("our limit gave %v", err)
	}
	theirs, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	if _, err := FreshFingerprint(theirs, script); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the caller's deadline gave %v", err)
	}
}

type silentClient struct{ session.Client }

func (silentClient) Show(session.Update) {}

func TestOpeningWaitsForAPerson(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, client, cancel := withOpenTimeout(t.Context(), callTimeout, silentClient{})
		defer cancel()
		client.Show(session.Update{Kind: session.Waiting, Text: "sign in"})
		<-time.After(time.Hour)
		if ctx.Err() != nil {
			t.Fatal("the limit ran meanwhile")
		}
		client.Show(session.Update{Kind: session.Waiting})
		<-ctx.Done()
		if stopReason(ctx) != "timed out after 2m0s" {
			t.Errorf("it ended with %q", stopReason(ctx))
		}
	})
}
