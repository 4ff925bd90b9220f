// Package rules decides what a runner does next. It does no I/O and reads no clock:
// observations and the time go in, and actions and events come out. Package pane does
// the I/O.
//
// An [Agent] holds the state of one agent, and takes the supervisor's requests. For each
// launch it has one of three state machines:
//
//   - [FullScreenMachine] (fullscreen*.go), for an agent that draws around an input box
//   - [LineMachine] (lines*.go), for a program with a prompt, such as a shell
//   - [ConnectorMachine] (connector.go), for a connector's host
//
// The first two read the screen and type into it, and share screen*.go. The runner calls
// the machine's Step, saves [Agent.Record] in its journal, sends [Agent.TakeEvents] to the
// supervisor, and only then performs the [Action]. It takes the next step when the pane
// prints something, or at [Agent.NextStepAt].
//
// All three watch for a stall in the same way (stall.go).
//
// A time.Duration whose name ends in At or Since is a time on the runner's clock, which
// stops while the machine sleeps.
//
// Start reading at the Step of fullscreen.go, with testdata/deliver.txt beside it.
package rules
