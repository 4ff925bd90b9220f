package router

import "crux/internal/runner"

// Order is something for an agent's runner to do. It is handed out only once all that was staged with it is stored.
type Order struct {
	Agent string
	Verb  Verb
	// Job goes with Deliver.
	Job *runner.Job
	// Message goes with Cancel. It is "" for a turn that a person typed.
	Message string
	// Recall is set on a Cancel if the message was sent to a node. The hub then handles the order, instead of a runner.
	Recall *Recall
}

// Verb names the method of runner.Runner that carries an order out.
type Verb int

// The verbs. RestartFresh is Restart with a new conversation.
const (
	Deliver Verb = iota
	Cancel
	Interrupt
	Restart
	RestartFresh
)

// Order stages an order that is about no message.
func (r *Router) Order(agent string, verb Verb) {
	if verb == RestartFresh {
		r.board.clearContextHold(agent)
	}
	r.board.orders = append(r.board.orders, Order{Agent: agent, Verb: verb})
}
