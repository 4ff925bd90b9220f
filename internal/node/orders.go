package node

import (
	"context"
	"errors"
	"log"
	"maps"
	"slices"
	"time"

	"crux/internal/link"
	"crux/internal/pane"
	"crux/internal/runner"
	"crux/pkg/types"
)

// obey carries out the hub's orders. It never waits for an agent.
func (n *node) obey(_ string, orders []link.Order) bool {
	// An order for another process is void only if that one is no longer the node.
	if slices.ContainsFunc(orders, func(order link.Order) bool { return order.Run != n.run }) && n.greet(context.Background()) != nil {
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

func (n *node) carryOut(order link.Order) {
	a := n.agents[order.Agent]
	switch order.Verb {
	case link.Team:
		n.takeTeam(order.Team)
		return
	case link.Hire:
		n.hire(order)
		return
	case link.Stop:
		n.release(order)
		return
	case link.Recall:
		n.takeRecall(order)
		return
	case link.Inspect, link.Answer:
		n.reply(a, order)
		return
	case link.Restart, link.Revive:
		n.reloadConfig(true) // a person has asked
	}
	if a == nil || a.leaving || n.refuseJob(a, order.Job) {
		return
	}
	if order.Spec != nil {
		a.wanted = *order.Spec
	}
	running := a.runner
	if order.Verb == link.Update || order.Verb == link.Restart || order.Verb == link.Revive {
		n.employ(a)
	}
	if running != nil && running == a.runner && !a.ending {
		a.pass(order)
	} else if job := order.Job; job != nil {
		a.returned = runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Returned}
		n.tell(a, a.returned)
	}
}

func (a *agent) pass(order link.Order) {
	switch order.Verb {
	case link.Deliver:
		log.Printf("%s: takes %s from %s", order.Agent, order.Job.Message.ID, types.Printable(order.Job.Message.From))
		a.runner.Deliver(*order.Job)
	case link.Stored:
		a.runner.Stored(order.Text, order.Attempt)
	case link.Cancel:
		a.runner.Cancel(order.Text)
	case link.Interrupt:
		a.runner.Interrupt()
	case link.Restart:
		log.Printf("%s: restarts", order.Agent)
		a.runner.Restart(order.Yes)
	case link.Forget:
		a.runner.Forget()
	case link.Revive:
		a.runner.Revive()
	case link.Show:
		a.shown = types.State(order.Text)
		a.show()
	}
}

func (n *node) takeTeam(team []link.Order) {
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
		n.dismiss(a, link.Removal)
	}
	if err := pane.Sweep(n.host, n.team); err != nil {
		log.Print(err)
	}
	for _, order := range team {
		n.carryOut(order)
	}
}

// reply answers a question once the runner has done all that came before it.
func (n *node) reply(a *agent, order link.Order) {
	say := func(look runner.Inspection, err error) {
		reply := link.Reply{Question: order.Question, Screen: look.Screen, Seen: look.Seen}
		if err != nil {
			reply.Error = err.Error()
		}
		n.news.Add(link.News{Agent: order.Agent, Reply: &reply})
	}
	if a == nil || a.runner == nil {
		say(runner.Inspection{}, errors.New("its node does not run it"))
		return
	}
	go func(r runner.Runner) {
		ctx, cancel := context.WithTimeout(context.Background(), 7*time.Second) // less than the hub waits
		defer cancel()
		if order.Verb == link.Answer {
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
			n.news.Add(link.News{Agent: order.Agent, Changed: true})
		}
	}(a.runner)
}
