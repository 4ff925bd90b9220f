package transport

import (
	"crux/internal/runner"
	"crux/pkg/types"
)

// Protocol is the version of the messages in this package. Raise it for a change that an older crux would misread.
// The JSON tags and the strings of the calls and verbs are the wire format, and so keep some older names.
const Protocol = 5

// The calls that a node makes.
var (
	// Hello asks whether the node may take part. The response is the reason for a refusal, or "".
	Hello = Call[HelloRequest, string]{Name: "hello"}
	// Forward passes an agent's call on to the supervisor's API.
	Forward = Call[APIRequest, APIResponse]{Name: "api"}
)

// CheckTerm is the hub's check that the process which wrote a lease is alive. Only that process
// answers. With a Term, the call fails unless that is the node's current term.
var CheckTerm = Call[LeaseTerm, struct{}]{Name: "roll"}

// LeaseTerm identifies a node's process, and one term of its lease.
type LeaseTerm struct {
	Instance string `json:"Run"`
	Term     string `json:"Term"`
}

// NodeInfo is a node's version and limits.
type NodeInfo struct {
	Version          string           `json:"Version"`
	Protocol         int              `json:"Protocol"`
	Platform         string           `json:"Platform"`
	Allow            []string         `json:"Allow"`
	MaxPermission    types.Permission `json:"MaxPermission"`
	AcceptConnectors bool             `json:"AcceptConnectors"`
}

// HelloRequest identifies a node to the hub. Invitation is set only when it joins.
type HelloRequest struct {
	SecretDigest string   `json:"Key"`
	Invitation   string   `json:"Invitation"`
	Info         NodeInfo `json:"About"`
	// Instance identifies the node's process. It is "" while the node joins.
	Instance string `json:"Run"`
}

// APIRequest is an agent's HTTP request to the supervisor's API.
type APIRequest struct {
	Path  string `json:"Path"`
	Token string `json:"Token"`
	Body  []byte `json:"Body"`
}

// APIResponse is the response to an APIRequest.
type APIResponse struct {
	Status int    `json:"Status"`
	Body   []byte `json:"Body"`
}

// Verb is the kind of an Order. Most are named after a method of runner.Runner.
type Verb string

// The verbs. VerbTeam stops every agent that Order.Team does not name. A VerbStart or VerbStop follows for each that it does.
const (
	VerbTeam      Verb = "team"
	VerbStart     Verb = "hire"
	VerbUpdate    Verb = "update"
	VerbDeliver   Verb = "deliver"
	VerbStored    Verb = "stored"
	VerbCancel    Verb = "cancel"
	VerbRecall    Verb = "recall"
	VerbInterrupt Verb = "interrupt"
	VerbRestart   Verb = "restart"
	VerbForget    Verb = "forget"
	VerbRevive    Verb = "revive"
	VerbShow      Verb = "show"
	VerbStop      Verb = "stop"
	VerbInspect   Verb = "inspect"
	VerbAnswer    Verb = "answer"
)

// ReasonRemoved is the reason for stopping an agent that the hub no longer places on the node.
const ReasonRemoved = "its removal from the node"

// Order is a command from the hub to one process of a node, Instance. If Term is set, the order
// is void once that term has ended, since the next term's VerbTeam replaces it.
type Order struct {
	Verb     Verb   `json:"Verb"`
	Instance string `json:"Run,omitempty"`
	Term     string `json:"Term,omitempty"`
	Agent    string `json:"Agent,omitempty"`
	// Epoch changes each time that the hub starts the agent. The node sends it back in each EventBatch.
	Epoch string      `json:"Stint,omitempty"`
	Spec  *Spec       `json:"Spec,omitempty"`
	Job   *runner.Job `json:"Job,omitempty"`
	// Recalled holds the jobs to end and report on. It goes with VerbRecall, VerbStart and VerbStop.
	Recalled []runner.Job `json:"Recalled,omitempty"`
	// Argument is the message's id for VerbStored and VerbCancel, the request's id for VerbAnswer,
	// the state to show for VerbShow and VerbStart, and the reason for VerbStop.
	Argument string `json:"Text,omitempty"`
	// Attempt goes with VerbStored.
	Attempt int `json:"Attempt,omitempty"`
	// FreshOrApprove is the argument fresh of VerbRestart, or approve of VerbAnswer.
	FreshOrApprove bool `json:"Yes,omitempty"`
	// ReplyID goes with VerbInspect and VerbAnswer, and comes back as Reply.ID.
	ReplyID int `json:"Question,omitempty"`
	// Team goes with VerbTeam. Only Agent, Unset and Withheld are set in its entries.
	Team []Order `json:"Team,omitempty"`
	// Unset lists the variables that the agent must not inherit.
	Unset []string `json:"Unset,omitempty"`
	// Withheld lists the variables that may hold the forge's token.
	Withheld []string `json:"Withheld,omitempty"`
}

// Follows keeps the orders for one agent in order, and the team apart from all others.
// A question changes no job, and a person is waiting for its reply, so it may pass.
func (o Order) Follows(earlier Order) bool {
	if o.Verb == VerbTeam || earlier.Verb == VerbTeam {
		return true
	}
	return o.Agent == earlier.Agent && o.ReplyID == 0 && earlier.ReplyID == 0
}

// Spec is local.Member on the wire. A workdir inside the project is relative to it.
type Spec struct {
	Agent        types.AgentConfig `json:"Agent"`
	Position     int               `json:"Position"`
	Brief        string            `json:"Brief"`
	Token        string            `json:"Token"`
	TrafficLimit int64             `json:"TrafficLimit"`
	Budgeted     bool              `json:"Budgeted,omitempty"`
	Withheld     []string          `json:"Withheld,omitempty"`
}

// EventBatch is the events that one runner emitted in one step, or a reply from it.
type EventBatch struct {
	Agent  string  `json:"Agent"`
	Epoch  string  `json:"Stint"`
	Events []Event `json:"Events,omitempty"`
	Reply  *Reply  `json:"Reply,omitempty"`
	// ScreenChanged is set if the screen may have changed since it was last inspected.
	ScreenChanged bool `json:"Changed,omitempty"`
}

// Follows keeps the events of one agent in order. A reply neither waits for them, nor holds them up.
func (b EventBatch) Follows(earlier EventBatch) bool {
	return b.Agent == earlier.Agent && len(b.Events) > 0 && len(earlier.Events) > 0
}

// Reply is the node's response to VerbInspect or VerbAnswer.
type Reply struct {
	ID     int               `json:"Question"`
	Screen types.Screen      `json:"Screen"`
	Seen   types.Observation `json:"Seen"`
	Error  string            `json:"Error"`
}

// Event is a runner.Event on the wire. Exactly one field is set.
type Event struct {
	Status    *runner.Status     `json:"Status,omitempty"`
	Report    *runner.Report     `json:"Report,omitempty"`
	OwnTurn   *runner.PersonTurn `json:"OwnTurn,omitempty"`
	Answer    *runner.Answer     `json:"Answer,omitempty"`
	ToolUse   *runner.ToolUse    `json:"ToolUse,omitempty"`
	Used      *runner.UsageTotal `json:"Used,omitempty"`
	Notice    *runner.Notice     `json:"Notice,omitempty"`
	Abilities *runner.Abilities  `json:"Abilities,omitempty"`
	// Stopped points to the text of runner.Stopped.Err, or to "".
	Stopped *string `json:"Stopped,omitempty"`
}
