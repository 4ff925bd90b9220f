package connector

import (
	"context"
	"path/filepath"
	"time"

	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
	"crux/internal/fileutil"
)

// withHome gives an agent outside a team its connector's folder among the user's data.
func withHome(settings session.Settings, script catalog.Script) session.Settings {
	data, err := fileutil.UserDir("XDG_DATA_HOME", ".local/share")
	if settings.Home == "" && err == nil && filepath.IsLocal(script.ShortName) {
		settings.Home = filepath.Join(data, "homes", script.ShortName)
	}
	return settings
}

// limitOpening is limitByDefault with a clock that stops while the script waits
// for a person, and then starts anew. The script must get the client that is returned.
func limitOpening(ctx context.Context, patience time.Duration, client session.Client) (context.Context, session.Client, context.CancelFunc) {
	if _, limited := ctx.Deadline(); limited {
		return ctx, client, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	clock := time.AfterFunc(patience, func() { cancel(overdue(patience)) })
	if client != nil { // else nobody is told to come
		client = timekeeper{client, clock, patience}
	}
	return ctx, client, func() {
		clock.Stop()
		cancel(nil)
	}
}

type timekeeper struct {
	session.Client
	clock    *time.Timer
	patience time.Duration
}

func (t timekeeper) Show(update session.Update) {
	switch {
	case update.Kind != session.Waiting:
	case update.Text != "":
		t.clock.Stop()
	default:
		t.clock.Reset(t.patience)
	}
	t.Client.Show(update)
}
