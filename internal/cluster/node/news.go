package node

import (
	"cmp"
	"log"
	"os"
	"reflect"
	"slices"
	"time"

	"crux/internal/cluster/transport"
	"crux/internal/config"
	"crux/internal/redact"
	"crux/internal/runner"
	"crux/internal/runner/pane"
	"crux/pkg/types"
)

// hear takes events from an agent's runner.
func (n *node) hear(a *agent, events []runner.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	name := a.wanted.Agent.Name
	if stopped, ended := events[len(events)-1].(runner.Stopped); ended {
		defer n.runners.Done()
		a.runner = nil
		a.ending = false
		switch {
		case a.leaving && len(a.recalled) > 0:
			n.dismiss(a, transport.Removal)
		case a.leaving:
			delete(n.agents, name)
			n.tell(a, stopped)
		default:
			n.employ(a)
		}
		return
	}
	abilities := runner.NewAbilities(a.spec, n.config.Plugins)
	abilities.Tools = pane.HasTools(n.project, name)
	if !reflect.DeepEqual(abilities, a.abilities) {
		a.abilities, events = abilities, slices.Insert(slices.Clone(events), 0, runner.Event(abilities))
	}
	n.tell(a, events...)
}

// tell gives the hub events, without the secrets of this machine, which the hub
// could not know for such. The caller holds mu.
func (n *node) tell(a *agent, events ...runner.Event) {
	news := transport.News{Agent: a.wanted.Agent.Name, Stint: a.stint}
	for _, event := range events {
		var e transport.Event
		switch event := event.(type) {
		case runner.Status:
			a.note(event)
			event.Detail, event.Request.Summary = a.mask(event.Detail), a.mask(event.Request.Summary)
			e.Status = &event
		case runner.Report:
			event.Error = a.mask(event.Error)
			e.Report = &event
		case runner.OwnTurn:
			event.Error = a.mask(event.Error)
			e.OwnTurn = &event
		case runner.Answer:
			event.Summary = a.mask(event.Summary)
			e.Answer = &event
		case runner.Notice:
			event.Text = a.mask(event.Text)
			e.Notice = &event
		case runner.ToolUse:
			event.Subject = a.mask(event.Subject)
			e.ToolUse = &event
		case runner.Used:
			e.Used = &event
		case runner.Abilities:
			e.Abilities = &event
		case runner.Stopped:
			e.Stopped = new("")
			if event.Err != nil {
				*e.Stopped = event.Err.Error()
			}
		}
		news.Events = append(news.Events, e)
	}
	n.news.Add(news)
}

func (a *agent) note(status runner.Status) {
	if status.State != a.status.State {
		a.since = time.Now()
		if status.State == types.StateExited && a.runner != nil {
			log.Printf("%s: %s", a.wanted.Agent.Name, types.Printable(a.mask(status.Detail)))
		}
	}
	a.status = status
	a.show()
}

func (a *agent) show() {
	if a.runner != nil {
		a.runner.Show(cmp.Or(a.shown, a.status.State))
	}
}

func (a *agent) mask(text string) string {
	if text == "" {
		return ""
	}
	return redact.Command(text, config.Environ(a.spec.Agent, os.Environ()))
}
