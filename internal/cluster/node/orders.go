package node

import (
	"context"
	"errors"
	"log"
	"maps"
	"slices"
	"time"

	"crux/internal/cluster/transport"
	"crux/internal/runner"
	"crux/internal/runner/pane"
	"crux/pkg/types"
)

// obey carries out the hub's orders. It never waits for an agent.
func (n *node) obey(_ string, orders []transport.Order) bool {
	// An order for another process is void only if that one is no longer the node.
	if slices.ContainsFunc(orders, func(order transport.Order) bool { return order.Run != n.run }) && n.greet(context.Background()) != nil {
		return false
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if orders == nil {
		n.term = "" // the next term makes up for them
	}
	for _, order := range orders {
		if order.Run == n.run && (order.Term == "" || order.Term == n.current()) && !n.stopping {
			n.carryOut(order)
		}
	}
	return true
}

func (n *node) carryOut(order transport.Order) {
	a := n.agents[order.Agent]
	switch order.Verb {
	case transport.Team:
		n.takeTeam(order.Team)
		return
	case transport.Hire:
		n.hire(order)
		return
	case transport.Stop:
		n.release(order)
		return
	case transport.Recall:
		n.takeRecall(order)
		return
	case transport.Inspect, transport.Answer:
		n.reply(a, order)
		return
	case transport.Restart, transport.Revive:
		n.reloadConfig(true) // a person has asked
	}
	if a == nil || a.leaving || n.refuseJob(a, order.Job) {
		return
	}
	if order.Spec != nil {
		a.wanted = *order.Spec
	}
	running := a.runner
	if order.Verb == transport.Update || order.Verb == transport.Restart || order.Verb == transport.Revive {
		n.employ(a)
	}
	if running != nil && running == a.runner && !a.ending {
		a.pass(order)
	} else if job := order.Job; job != nil {
		a.returned = runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Returned}
		n.tell(a, a.returned)
	}
}

func (a *agent) pass(order transport.Order) {
	switch order.Verb {
	case transport.Deliver:
		log.Printf("%s: takes %s from %s", order.Agent, order.Job.Message.ID, types.Printable(order.Job.Message.From))
		a.runner.Deliver(*order.Job)
	case transport.Stored:
		a.runner.Stored(order.Text, order.Attempt)
	case transport.Cancel:
		a.runner.Cancel(order.Text)
	case transport.Interrupt:
		a.runner.Interrupt()
	case transport.Restart:
		log.Printf("%s: restarts", order.Agent)
		a.runner.Restart(order.Yes)
	case transport.Forget:
		a.runner.Forget()
	case transport.Revive:
		a.runner.Revive()
	case transport.Show:
		a.shown = types.State(order.Text)
		a.show()
	}
}

func (n *node) takeTeam(team []transport.Order) {
	log.Print("the hub is in reach")
	n.hired = true
	unlisted := maps.Clone(n.agents)
	n.team = slices.Collect(maps.Keys(n.agents))
	for _, order := range team {
		delete(unlisted, order.Agent)
		n.team = append(n.team, order.Agent)
		if order.Spec != nil {
			n.host.Tmux.Withhold(order.Spec.Agent.Unset...) // before Sweep starts tmux
		}
	}
	for _, a := range unlisted {
		n.dismiss(a, transport.Removal)
	}
	if err := pane.Sweep(n.host, n.team); err != nil {
		log.Print(err)
	}
	for _, order := range team {
		n.carryOut(order)
	}
}

// reply answers a question once the runner has done all that came before it.
func (n *node) reply(a *agent, order transport.Order) {
	say := func(look runner.Inspection, err error) {
		reply := transport.Reply{Question: order.Question, Screen: look.Screen, Seen: look.Seen}
		if err != nil {
			reply.Error = err.Error()
		}
		n.news.Add(transport.News{Agent: order.Agent, Reply: &reply})
	}
	if a == nil || a.runner == nil {
		say(runner.Inspection{}, errors.New("its node does not run it"))
		return
	}
	go func(r runner.Runner) {
		ctx, cancel := context.WithTimeout(context.Background(), 7*time.Second) // less than the hub waits
		defer cancel()
		if order.Verb == transport.Answer {
			say(runner.Inspection{}, r.Answer(ctx, order.Text, order.Yes))
			return
		}
		look, err := r.Inspect(ctx)
		say(look, err)
		n.mu.Lock()
		watched := a.watched == look.Changed
		a.watched = look.Changed
		n.mu.Unlock()
		if look.Changed != nil && !watched {
			<-look.Changed
			n.news.Add(transport.News{Agent: order.Agent, Changed: true})
		}
	}(a.runner)
}
