package dash

import (
	"context"
	"fmt"
	"slices"
	"time"

	"crux/internal"
	"crux/internal/api"
	"crux/pkg/types"
)

const (
	// reconnectDelay is the time between two attempts to reach a supervisor that is down.
	reconnectDelay = 300 * time.Millisecond
	// These are the shortest times between two fetches, so that a burst of changes costs only one.
	statusInterval   = 15 * time.Millisecond
	messagesInterval = 100 * time.Millisecond
	tokensInterval   = time.Second
)

// feed is a goroutine that keeps one part of the model up to date.
type feed struct {
	key      any
	stop     context.CancelFunc
	isWanted bool
}

// feedFunc is what a feed's goroutine runs. It may change the model only through apply.
type feedFunc func(ctx context.Context, apply func(change func()))

// follow keeps the named feed running until the next sync. If key differs from the last call's, it restarts the
// feed, and drops what the old one has yet to deliver.
func (m *model) follow(name string, key any, run feedFunc) {
	if old := m.feeds[name]; old != nil {
		old.isWanted = true
		if old.key == key {
			return
		}
		old.stop()
	}
	ctx, stop := context.WithCancel(m.ctx)
	m.feeds[name] = &feed{key: key, stop: stop, isWanted: true}
	go run(ctx, func(change func()) {
		m.send(func() {
			if ctx.Err() == nil {
				change()
			}
		})
	})
}

// sync keeps the feeds running that the screen needs, and stops the rest.
func (m *model) sync() {
	m.follow("team", nil, m.followTeam)
	m.tasksView.follow()
	m.followClock()
	m.followWindows()
	m.current.sync()
	for name, f := range m.feeds {
		if !f.isWanted {
			f.stop()
			delete(m.feeds, name)
		}
		f.isWanted = false
	}
}

func (m *model) followTeam(ctx context.Context, apply func(func())) {
	changed := make(chan struct{}, 1)
	go m.followTokens(ctx, apply, changed)
	var after uint64
	var delay time.Duration
	for internal.Sleep(ctx, delay) {
		team, err := api.Status.Do(ctx, m.client, api.StatusRequest{After: after})
		var approvals []api.Approval
		if err == nil {
			approvals, err = api.Approvals.Do(ctx, m.client, api.None{})
		}
		if err != nil {
			after = 0
			delay = reconnectDelay
			apply(func() { m.offlineErr = err })
			continue
		}
		after = team.Version
		delay = statusInterval
		apply(func() {
			isRestarted := m.team.Supervisor.PID != 0 && m.team.Supervisor != team.Supervisor // maybe between two calls
			if m.offlineErr != nil || isRestarted {
				m.offlineErr = nil
				m.note = note{}
				m.outages++
			}
			m.team = team
			m.approvals = approvals
		})
		select {
		case changed <- struct{}{}:
		default:
		}
	}
}

// followTokens fetches the token counts. It has its own goroutine, since adding up a long history is slow.
func (m *model) followTokens(ctx context.Context, apply func(func()), changed <-chan struct{}) {
	for delay := time.Duration(0); internal.Sleep(ctx, delay); delay = tokensInterval {
		select {
		case <-changed:
		case <-ctx.Done():
		}
		if totals, err := api.TokenRate.Do(ctx, m.client, api.TokenRateRequest{}); err == nil {
			tokens := map[string]int64{}
			for _, total := range totals {
				tokens[total.Agent] = total.Tokens
			}
			apply(func() { m.tokens = tokens })
		}
	}
}

// followClock redraws the screen as time passes: every second while some age on it is under a minute.
func (m *model) followClock() {
	period := 15 * time.Second
	hasNewState := slices.ContainsFunc(m.team.Agents, func(a api.Agent) bool { return time.Since(a.Since) < time.Minute })
	hasNewRequest := slices.ContainsFunc(m.approvals, func(a api.Approval) bool { return time.Since(a.Since) < time.Minute })
	if hasNewState || hasNewRequest || m.note.isRecentInfo() {
		period = time.Second
	}
	m.follow("clock", period, func(ctx context.Context, apply func(func())) {
		for internal.Sleep(ctx, period) {
			apply(func() {})
		}
	})
}

// followWindows adds the windows of new agents to the session of `crux attach`.
func (m *model) followWindows() {
	if !m.panes.isAttached() {
		return
	}
	var panes []string
	for _, agent := range m.team.Agents {
		panes = append(panes, when(agent.Node == "", agent.Pane))
	}
	m.follow("windows", fmt.Sprint(panes), func(context.Context, func(func())) {
		_ = m.panes.LinkWindows() // it fails if a window closes meanwhile, which changes the key and so runs it again
	})
}

// followMessages calls show with the messages that match a filter, now and whenever a message changes.
func (m *model) followMessages(name string, filter types.MessageFilter, show func([]message, error)) {
	m.follow(name, fmt.Sprintf("%#v %d", filter, m.outages), func(ctx context.Context, apply func(func())) {
		events, err := api.Events.Do(ctx, m.client, api.EventsRequest{Last: 1})
		var after int64
		isStale := true
		for err == nil {
			if isStale {
				messages, err := api.Messages.Do(ctx, m.client, filter)
				if !isOutage(err) {
					apply(func() { show(messages, err) })
				}
				internal.Sleep(ctx, messagesInterval)
			}
			if len(events) > 0 {
				after = events[len(events)-1].Seq
			}
			events, err = api.Events.Do(ctx, m.client, api.EventsRequest{After: after, Wait: true})
			isStale = slices.ContainsFunc(events, func(event types.Event) bool { return event.Kind == types.EventMessage })
		}
		if !isOutage(err) {
			apply(func() { show(nil, err) })
		}
	})
}
