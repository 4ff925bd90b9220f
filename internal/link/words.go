package link

import (
	"crux/internal/runner"
	"crux/pkg/types"
)

// Protocol counts the changes to these words that an older crux would misread.
const Protocol = 3

// The calls that a node makes.
var (
	// Hello asks whether the node may take part. The answer is why not, or "".
	Hello = Call[Greeting, string]{Name: "hello"}
	// Forward passes an agent's call on to the supervisor's API.
	Forward = Call[Request, Response]{Name: "api"}
)

// Roll is the hub's call for the process that wrote a lease, which alone answers. With
// a Term, it fails unless that term is the present one, and then begins it.
var Roll = Call[Tenure, struct{}]{Name: "roll"}

// Tenure names a node's process, and one of its terms.
type Tenure struct{ Run, Term string }

// About is what a node says of itself.
type About struct {
	Version          string
	Protocol         int
	Platform         string
	Allow            []string
	MaxPermission    types.Permission
	AcceptConnectors bool
}

// Greeting holds the digest of a node's secret and, when it joins, its invitation.
type Greeting struct {
	Key, Invitation string
	About           About
	// Run names its process, once it has joined.
	Run string
}

// Request is a call to the API.
type Request struct {
	Path, Token string
	Body        []byte
}

// Response is the API's answer.
type Response struct {
	Status int
	Body   []byte
}

// Verb says what an Order asks. Most are methods of runner.Runner.
type Verb string

// The verbs. Team hires the agents that it lists, and stops all others.
const (
	Team      Verb = "team"
	Hire      Verb = "hire"
	Update    Verb = "update"
	Deliver   Verb = "deliver"
	Stored    Verb = "stored"
	Cancel    Verb = "cancel"
	Recall    Verb = "recall"
	Interrupt Verb = "interrupt"
	Restart   Verb = "restart"
	Forget    Verb = "forget"
	Revive    Verb = "revive"
	Show      Verb = "show"
	Stop      Verb = "stop"
	Inspect   Verb = "inspect"
	Answer    Verb = "answer"
)

// Removal is the reason for the Stop of an agent that the hub no longer places on the node.
const Removal = "its removal from the node"

// Order is something for a node to do. It is for one Run. With a Term it is void
// after that term, as the next Team says what holds then.
type Order struct {
	Verb      Verb
	Run, Term string `json:",omitempty"`
	Agent     string `json:",omitempty"`
	// Stint names one hiring of the agent, for its News to carry.
	Stint string      `json:",omitempty"`
	Spec  *Spec       `json:",omitempty"`
	Job   *runner.Job `json:",omitempty"`
	// Recalled are the jobs to end and to report on, for Recall and ahead of a Hire or a Stop.
	Recalled []runner.Job `json:",omitempty"`
	// Text is the id for Stored, Cancel and Answer, the state for Show and the reason for Stop.
	Text string `json:",omitempty"`
	// Attempt goes with Stored.
	Attempt int `json:",omitempty"`
	// Yes is fresh for Restart, and approve for Answer.
	Yes bool `json:",omitempty"`
	// Question is the number by which a Reply names an Inspect or an Answer.
	Question int     `json:",omitempty"`
	Team     []Order `json:",omitempty"`
}

// Spec is the part of a runner.Spec that the hub decides. A workdir in the project is relative.
type Spec struct {
	Agent        types.AgentConfig
	Position     int
	Brief, Token string
	TrafficLimit int64
	Budgeted     bool `json:",omitempty"`
}

// News is what one runner has said in one breath.
type News struct {
	Agent, Stint string
	Events       []Event `json:",omitempty"`
	Reply        *Reply  `json:",omitempty"`
	// Changed says that the screen last inspected may be another.
	Changed bool `json:",omitempty"`
}

// Reply answers an Inspect or an Answer.
type Reply struct {
	Question int
	Screen   types.Screen
	Seen     types.Observation
	Error    string
}

// Event is a runner.Event, with one field set.
type Event struct {
	Status    *runner.Status    `json:",omitempty"`
	Report    *runner.Report    `json:",omitempty"`
	OwnTurn   *runner.OwnTurn   `json:",omitempty"`
	Answer    *runner.Answer    `json:",omitempty"`
	ToolUse   *runner.ToolUse   `json:",omitempty"`
	Used      *runner.Used      `json:",omitempty"`
	Notice    *runner.Notice    `json:",omitempty"`
	Abilities *runner.Abilities `json:",omitempty"`
	// Stopped holds the error, or "".
	Stopped *string `json:",omitempty"`
}
