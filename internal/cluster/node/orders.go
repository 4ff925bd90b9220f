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

// handleOrders carries out the hub's orders. It never waits for an agent.
func (n *node) handleOrders(_ string, orders []transport.Order) bool {
	// An order for another process is void only if that one is no longer the node.
	if slices.ContainsFunc(orders, func(order transport.Order) bool { return order.Instance != n.instance }) && n.sayHello(context.Background()) != nil {
		return false
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if orders == nil {
		n.term = "" // the next term makes up for them
	}
	for _, order := range orders {
		if order.Instance == n.instance && (order.Term == "" || order.Term == n.currentTerm()) && !n.isStopping {
			n.handleOrder(order)
		}
	}
	return true
}

func (n *node) handleOrder(order transport.Order) {
	a := n.agents[order.Agent]
	switch order.Verb {
	case transport.VerbTeam:
		n.handleTeam(order.Team)
		return
	case transport.VerbStart:
		n.handleStart(order)
		return
	case transport.VerbStop:
		n.handleStop(order)
		return
	case transport.VerbRecall:
		n.handleRecall(order)
		return
	case transport.VerbInspect, transport.VerbAnswer:
		n.handleQuery(a, order)
		return
	case transport.VerbRestart, transport.VerbRevive:
		n.reloadConfig(true) // a person has asked
	}
	if a == nil || a.isRemoved || n.refuseJob(a, order.Job) {
		return
	}
	if order.Spec != nil {
		a.wanted = *order.Spec
	}
	running := a.runner
	if order.Verb == transport.VerbUpdate || order.Verb == transport.VerbRestart || order.Verb == transport.VerbRevive {
		n.ensureRunner(a)
	}
	if running != nil && running == a.runner && !a.isStopping {
		a.forward(order)
	} else if job := order.Job; job != nil {
		a.returned = runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Returned}
		n.emit(a, a.returned)
	}
}

func (a *agent) forward(order transport.Order) {
	switch order.Verb {
	case transport.VerbDeliver:
		log.Printf("%s: takes %s from %s", order.Agent, order.Job.Message.ID, types.Printable(order.Job.Message.From))
		a.runner.Deliver(*order.Job)
	case transport.VerbStored:
		a.runner.Stored(order.Argument, order.Attempt)
	case transport.VerbCancel:
		a.runner.Cancel(order.Argument)
	case transport.VerbInterrupt:
		a.runner.Interrupt()
	case transport.VerbRestart:
		log.Printf("%s: restarts", order.Agent)
		a.runner.Restart(order.FreshOrApprove)
	case transport.VerbForget:
		a.runner.Forget()
	case transport.VerbRevive:
		a.runner.Revive()
	case transport.VerbShow:
		a.shown = types.State(order.Argument)
		a.showState()
	}
}

func (n *node) handleTeam(team []transport.Order) {
	log.Print("the hub is in reach")
	n.hasTeam = true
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
		n.removeAgent(a, transport.ReasonRemoved)
	}
	if err := pane.Sweep(n.host, n.team); err != nil {
		log.Print(err)
	}
	for _, order := range team {
		n.handleOrder(order)
	}
}

// handleQuery answers a question once the runner has done all that came before it.
func (n *node) handleQuery(a *agent, order transport.Order) {
	reply := func(inspection runner.Inspection, err error) {
		reply := transport.Reply{ID: order.ReplyID, Screen: inspection.Screen, Seen: inspection.Seen}
		if err != nil {
			reply.Error = err.Error()
		}
		n.events.Add(transport.EventBatch{Agent: order.Agent, Reply: &reply})
	}
	if a == nil || a.runner == nil {
		reply(runner.Inspection{}, errors.New("its node does not run it"))
		return
	}
	go func(r runner.Runner) {
		ctx, cancel := context.WithTimeout(context.Background(), 7*time.Second) // less than the hub waits
		defer cancel()
		if order.Verb == transport.VerbAnswer {
			reply(runner.Inspection{}, r.Answer(ctx, order.Argument, order.FreshOrApprove))
			return
		}
		inspection, err := r.Inspect(ctx)
		reply(inspection, err)
		n.mu.Lock()
		watched := a.watched == inspection.Changed
		a.watched = inspection.Changed
		n.mu.Unlock()
		if inspection.Changed != nil && !watched {
			<-inspection.Changed
			n.events.Add(transport.EventBatch{Agent: order.Agent, ScreenChanged: true})
		}
	}(a.runner)
}
