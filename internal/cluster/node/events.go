package node

import (
	"cmp"
	"log"
	"os"
	"reflect"
	"slices"
	"time"

	"crux/internal/cluster/transport"
	"crux/internal/runner"
	"crux/internal/runner/local"
	"crux/internal/runner/pane"
	"crux/pkg/types"
)

// handleEvents passes the events of an agent's runner on to the hub.
func (n *node) handleEvents(a *agent, events []runner.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if stopped, ok := events[len(events)-1].(runner.Stopped); ok {
		n.handleStopped(a, stopped)
		return
	}
	abilities := runner.NewAbilities(a.spec, n.config.Plugins)
	abilities.HasTools = pane.HasTools(n.project, a.wanted.Agent.Name)
	if !reflect.DeepEqual(abilities, a.abilities) {
		a.abilities = abilities
		events = slices.Concat([]runner.Event{abilities}, events)
	}
	n.emit(a, events...)
}

// handleStopped decides what follows a runner that has ended. The caller holds mu.
func (n *node) handleStopped(a *agent, stopped runner.Stopped) {
	defer n.runners.Done()
	a.runner = nil
	a.isStopping = false
	switch {
	case a.isRemoved && len(a.recalled) > 0:
		n.removeAgent(a, transport.ReasonRemoved)
	case a.isRemoved:
		delete(n.agents, a.wanted.Agent.Name)
		n.emit(a, stopped)
		n.tearDownAfter(a.wanted.Agent.Name)
	default:
		n.ensureRunner(a)
	}
}

// emit sends events to the hub. It masks this machine's secrets, which the hub
// could not recognise. The caller holds mu.
func (n *node) emit(a *agent, events ...runner.Event) {
	batch := transport.EventBatch{Agent: a.wanted.Agent.Name, Epoch: a.epoch}
	for _, event := range events {
		var e transport.Event
		switch event := event.(type) {
		case runner.Status:
			a.setStatus(event)
			event.Detail = a.redact(event.Detail)
			event.Request.Summary = a.redact(event.Request.Summary)
			e.Status = &event
		case runner.Report:
			event.Error = a.redact(event.Error)
			e.Report = &event
		case runner.PersonTurn:
			event.Error = a.redact(event.Error)
			e.OwnTurn = &event
		case runner.Answer:
			event.Summary = a.redact(event.Summary)
			e.Answer = &event
		case runner.Notice:
			event.Text = a.redact(event.Text)
			e.Notice = &event
		case runner.ToolUse:
			event.Subject = a.redact(event.Subject)
			e.ToolUse = &event
		case runner.UsageTotal:
			e.Used = &event
		case runner.Abilities:
			e.Abilities = &event
		case runner.Stopped:
			e.Stopped = new("")
			if event.Err != nil {
				*e.Stopped = event.Err.Error()
			}
		}
		batch.Events = append(batch.Events, e)
	}
	n.events.Add(batch)
}

func (a *agent) setStatus(status runner.Status) {
	if status.State != a.status.State {
		a.since = time.Now()
		if status.State == types.StateExited && a.runner != nil {
			log.Printf("%s: %s", a.wanted.Agent.Name, types.StripControls(a.redact(status.Detail)))
		}
	}
	a.status = status
	a.showState()
}

func (a *agent) showState() {
	if a.runner != nil {
		a.runner.Show(cmp.Or(a.shown, a.status.State))
	}
}

func (a *agent) redact(text string) string { return local.Redact(text, a.spec.Agent, os.Environ()) }
