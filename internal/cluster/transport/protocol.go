package transport

import (
	"crux/internal/runner"
	"crux/pkg/types"
)

// Protocol counts the changes to these words that an older crux would misread.
const Protocol = 3

// The calls that a node makes.
var (
	// Hello asks whether the node may take part. The answer is why not, or "".
	Hello = Call[HelloRequest, string]{Name: "hello"}
	// Forward passes an agent's call on to the supervisor's API.
	Forward = Call[APIRequest, APIResponse]{Name: "api"}
)

// CheckTerm is the hub's call for the process that wrote a lease, which alone answers. With
// a Term, it fails unless that term is the present one, and then begins it.
var CheckTerm = Call[LeaseTerm, struct{}]{Name: "roll"}

// LeaseTerm names a node's process, and one of its terms.
type LeaseTerm struct {
	Instance string `json:"Run"`
	Term     string `json:"Term"`
}

// NodeInfo is what a node says of itself.
type NodeInfo struct {
	Version          string           `json:"Version"`
	Protocol         int              `json:"Protocol"`
	Platform         string           `json:"Platform"`
	Allow            []string         `json:"Allow"`
	MaxPermission    types.Permission `json:"MaxPermission"`
	AcceptConnectors bool             `json:"AcceptConnectors"`
}

// HelloRequest holds the digest of a node's secret and, when it joins, its invitation.
type HelloRequest struct {
	SecretDigest string   `json:"Key"`
	Invitation   string   `json:"Invitation"`
	Info         NodeInfo `json:"About"`
	// Instance names its process, once it has joined.
	Instance string `json:"Run"`
}

// APIRequest is a call to the API.
type APIRequest struct {
	Path  string `json:"Path"`
	Token string `json:"Token"`
	Body  []byte `json:"Body"`
}

// APIResponse is the API's answer.
type APIResponse struct {
	Status int    `json:"Status"`
	Body   []byte `json:"Body"`
}

// Verb says what an Order asks. Most are methods of runner.Runner.
type Verb string

// The verbs. Team hires the agents that it lists, and stops all others.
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

// ReasonRemoved is the reason for the Stop of an agent that the hub no longer places on the node.
const ReasonRemoved = "its removal from the node"

// Order is something for a node to do. It is for one Run. With a Term it is void
// after that term, as the next Team says what holds then.
type Order struct {
	Verb     Verb   `json:"Verb"`
	Instance string `json:"Run,omitempty"`
	Term     string `json:"Term,omitempty"`
	Agent    string `json:"Agent,omitempty"`
	// Epoch names one hiring of the agent, for its News to carry.
	Epoch string      `json:"Stint,omitempty"`
	Spec  *Spec       `json:"Spec,omitempty"`
	Job   *runner.Job `json:"Job,omitempty"`
	// Recalled are the jobs to end and to report on, for Recall and ahead of a Hire or a Stop.
	Recalled []runner.Job `json:"Recalled,omitempty"`
	// Argument is the id for Stored, Cancel and Answer, the state for Show and the reason for Stop.
	Argument string `json:"Text,omitempty"`
	// Attempt goes with Stored.
	Attempt int `json:"Attempt,omitempty"`
	// FreshOrApprove is fresh for Restart, and approve for Answer.
	FreshOrApprove bool `json:"Yes,omitempty"`
	// ReplyID is the number by which a Reply names an Inspect or an Answer.
	ReplyID int     `json:"Question,omitempty"`
	Team    []Order `json:"Team,omitempty"`
}

// Spec is the part of a runner.Spec that the hub decides. A workdir in the project is relative.
type Spec struct {
	Agent        types.AgentConfig `json:"Agent"`
	Position     int               `json:"Position"`
	Brief        string            `json:"Brief"`
	Token        string            `json:"Token"`
	TrafficLimit int64             `json:"TrafficLimit"`
	Budgeted     bool              `json:"Budgeted,omitempty"`
}

// EventBatch is what one runner has said in one breath.
type EventBatch struct {
	Agent  string  `json:"Agent"`
	Epoch  string  `json:"Stint"`
	Events []Event `json:"Events,omitempty"`
	Reply  *Reply  `json:"Reply,omitempty"`
	// ScreenChanged says that the screen last inspected may be another.
	ScreenChanged bool `json:"Changed,omitempty"`
}

// Reply answers an Inspect or an Answer.
type Reply struct {
	ID     int               `json:"Question"`
	Screen types.Screen      `json:"Screen"`
	Seen   types.Observation `json:"Seen"`
	Error  string            `json:"Error"`
}

// Event is a runner.Event, with one field set.
type Event struct {
	Status    *runner.Status    `json:"Status,omitempty"`
	Report    *runner.Report    `json:"Report,omitempty"`
	OwnTurn   *runner.OwnTurn   `json:"OwnTurn,omitempty"`
	Answer    *runner.Answer    `json:"Answer,omitempty"`
	ToolUse   *runner.ToolUse   `json:"ToolUse,omitempty"`
	Used      *runner.Used      `json:"Used,omitempty"`
	Notice    *runner.Notice    `json:"Notice,omitempty"`
	Abilities *runner.Abilities `json:"Abilities,omitempty"`
	// Stopped holds the error, or "".
	Stopped *string `json:"Stopped,omitempty"`
}
