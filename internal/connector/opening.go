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

// withOpenTimeout is withDefaultTimeout with a clock that stops while the script waits
// for a person, and then starts anew. The script must get the client that is returned.
func withOpenTimeout(ctx context.Context, timeout time.Duration, client session.Client) (context.Context, session.Client, context.CancelFunc) {
	if _, hasDeadline := ctx.Deadline(); hasDeadline {
		return ctx, client, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, func() { cancel(timeoutError(timeout)) })
	if client != nil { // else nobody is told to come
		client = timerPausingClient{client, timer, timeout}
	}
	return ctx, client, func() {
		timer.Stop()
		cancel(nil)
	}
}

type timerPausingClient struct {
	session.Client
	timer   *time.Timer
	timeout time.Duration
}

func (t timerPausingClient) Show(update session.Update) {
	switch {
	case update.Kind != session.Waiting:
	case update.Text != "":
		t.timer.Stop()
	default:
		t.timer.Reset(t.timeout)
	}
	t.Client.Show(update)
}
