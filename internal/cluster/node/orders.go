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
	"crux/pkg/types"
)

// queryTimeout is how long a runner gets for an Inspect or an Answer. It is less than the hub waits.
const queryTimeout = 7 * time.Second

// handleOrders carries out a batch of the hub's orders, and returns false to leave it in the
// stream. It never waits for an agent.
func (n *node) handleOrders(_ string, orders []transport.Order) bool {
	// An order for another process may be dropped only if the hub confirms that this one is now the node.
	if slices.ContainsFunc(orders, func(order transport.Order) bool { return order.Instance != n.instance }) {
		if err := n.sayHello(context.Background()); err != nil {
			return false
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if orders == nil {
		n.term = "" // the batch was unreadable; end the term, so that the hub sends the whole team again
	}
	for _, order := range orders {
		if order.Instance != n.instance || n.isStopping {
			continue
		}
		if order.Term == "" || order.Term == n.currentTerm() {
			n.handleOrder(order)
		}
	}
	return true
}

func (n *node) handleOrder(order transport.Order) {
	switch order.Verb {
	case transport.VerbTeam:
		n.handleTeam(order.Team)
	case transport.VerbStart:
		n.handleStart(order)
	case transport.VerbStop:
		n.handleStop(order)
	case transport.VerbRecall:
		n.handleRecall(order)
	case transport.VerbInspect, transport.VerbAnswer:
		n.handleQuery(order)
	case transport.VerbRestart, transport.VerbRevive:
		n.reloadConfig(true) // a person has asked, which confirms the saved changes
		n.handleRunnerOrder(order)
	default:
		n.handleRunnerOrder(order)
	}
}

// handleRunnerOrder passes an order to an agent's runner. With no runner to take a job, it gives that back.
func (n *node) handleRunnerOrder(order transport.Order) {
	a := n.agents[order.Agent]
	if a == nil || a.isRemoved {
		return
	}
	if report, isRefused := n.refusalOf(a, order.Job); isRefused {
		n.emit(a, report)
		return
	}
	if order.Spec != nil {
		a.wanted = *order.Spec
	}
	before := a.runner
	if order.Verb == transport.VerbUpdate || order.Verb == transport.VerbRestart || order.Verb == transport.VerbRevive {
		n.ensureRunner(a)
	}
	if before != nil && before == a.runner && !a.isStopping { // a runner that has just started needs no restart
		a.forward(order)
	} else if job := order.Job; job != nil {
		a.returned = runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Returned}
		n.emit(a, a.returned)
	}
}

// forward turns an order into a call of the runner.
func (a *agent) forward(order transport.Order) {
	switch order.Verb {
	case transport.VerbDeliver:
		log.Printf("%s: received %s from %s", order.Agent, order.Job.Message.ID, types.StripControls(order.Job.Message.From))
		a.runner.Deliver(*order.Job)
	case transport.VerbStored:
		a.runner.Stored(order.Argument, order.Attempt)
	case transport.VerbCancel:
		a.runner.Cancel(order.Argument)
	case transport.VerbInterrupt:
		a.runner.Interrupt()
	case transport.VerbRestart:
		log.Printf("%s: restarting", order.Agent)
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

// handleTeam begins a term. It stops the agents that the hub no longer lists.
func (n *node) handleTeam(team []transport.Order) {
	log.Print("connected to the hub")
	n.hasTeam = true
	unlisted := maps.Clone(n.agents)
	n.team = nil
	for name := range n.agents {
		n.team = append(n.team, types.AgentConfig{Name: name})
	}
	for _, order := range team {
		delete(unlisted, order.Agent)
		n.team = append(n.team, types.AgentConfig{Name: order.Agent})
		n.host.Tmux.WithholdEnv(order.Unset...) // now, since removeAgent may start tmux before Sweep does
		n.withholdToken(order.Withheld)
	}
	for _, a := range unlisted {
		n.removeAgent(a, transport.ReasonRemoved)
	}
	if err := n.host.Sweep(n.team); err != nil {
		log.Print(err)
	}
}

// handleQuery replies to an Inspect or an Answer, once the runner has handled all earlier orders.
// After an Inspect, it also tells the hub of the screen's next change.
func (n *node) handleQuery(order transport.Order) {
	reply := func(inspection runner.Inspection, err error) {
		message := transport.Reply{ID: order.ReplyID, Screen: inspection.Screen, Seen: inspection.Seen}
		if err != nil {
			message.Error = err.Error()
		}
		n.events.Add(transport.EventBatch{Agent: order.Agent, Reply: &message})
	}
	a := n.agents[order.Agent]
	if a == nil || a.runner == nil {
		reply(runner.Inspection{}, errors.New("its node does not run it"))
		return
	}
	go func(r runner.Runner) {
		ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
		defer cancel()
		if order.Verb == transport.VerbAnswer {
			reply(runner.Inspection{}, r.Answer(ctx, order.Argument, order.FreshOrApprove))
			return
		}
		inspection, err := r.Inspect(ctx)
		reply(inspection, err)
		n.mu.Lock()
		isWatched := a.watched == inspection.Changed
		a.watched = inspection.Changed
		n.mu.Unlock()
		if inspection.Changed != nil && !isWatched {
			<-inspection.Changed
			n.events.Add(transport.EventBatch{Agent: order.Agent, ScreenChanged: true})
		}
	}(a.runner)
}
