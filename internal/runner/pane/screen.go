package pane

import (
	"time"

	"crux/internal/proc"
	"crux/pkg/types"
)

const (
	// shortestPoll is the first wait for what shows on no screen, such as a deadline.
	shortestPoll = 20 * time.Millisecond
	// unrest is how long a screen that is not an empty prompt can take to be believed.
	unrest = 2 * layoutTime
)

// screenMachine is the part that fullScreenMachine and lineMachine share: what it
// takes to know an agent by its screen, and to type into it.
type screenMachine struct {
	*core
	*screenRecord
	// obs is the latest observation.
	obs observation
	// screenSince and stateSince are the times since which the screen and its state have been so.
	screenSince, stateSince time.Duration
	// actedAt is the time of the last step that did something.
	actedAt time.Duration
	// typedAt is when a person last pressed a key in the pane.
	typedAt time.Time
	// clears counts the tries at the leftover, and clearedAt is the last of any.
	clears    int
	clearedAt time.Duration
}

// observation is one look at the pane.
type observation struct {
	// now leaves out time asleep; wall does not.
	now  time.Duration
	wall time.Time
	// quiet is how long before now the screen came to be so, where tmux's output tells.
	quiet time.Duration
	seen  types.Observation
	at    mark
	lines []types.Line
	// height is the number of rows of the screen, and history that of the scrollback.
	height, history  int
	inMode, inputOff bool
	// typing says that a person has just pressed a key, and lastKey when they last did, to the second.
	typing  bool
	lastKey time.Time
	// bracketed is the state of bracketed paste, if the agent has switched it.
	bracketed    *bool
	toolsPending bool
	terminal     proc.Terminal
	stamp        string
	lineObservation
}

// action is the one thing to do before the next look. It may be refused or
// lost, so the rules go by the next look and never assume that it happened.
type action struct {
	verb  verb
	words []string // the pieces to paste, or the keys
	stamp string
}

type verb string

const (
	wait         verb = ""
	lookAgain    verb = "look again"
	paste        verb = "paste"
	press        verb = "press"
	force        verb = "force"
	answer       verb = "answer"
	trace        verb = "trace"
	verify       verb = "verify"
	collect      verb = "collect"
	measure      verb = "measure"
	clearHistory verb = "clear history"
	replace      verb = "replace"
)

func isDialog(seen types.Observation) bool { return seen.State == types.StateBlocked }

// isWorking includes an agent that retries a limit by itself.
func isWorking(seen types.Observation) bool {
	return seen.State == types.StateBusy || seen.State == types.StateRateLimited && !seen.Idle
}

func isEmptyPrompt(seen types.Observation) bool { return seen.Idle && !seen.Draft }

// observe opens a step. moved says that the screen has changed in a way that must settle.
func (m *screenMachine) observe(next observation, moved bool) {
	last := m.obs
	m.obs = next
	m.beginStep(next.now, next.wall)
	if moved || next.seen.Input != last.seen.Input || next.seen.State != last.seen.State {
		m.screenSince = next.now - next.quiet
	}
	if next.seen.State != last.seen.State || next.seen.Idle != last.seen.Idle {
		m.stateSince = next.now - next.quiet
	}
	if next.typing {
		m.typedAt = next.wall
	}
	m.checkStamp(next.stamp)
}

// watchStart notes the first prompt at which the agent has crux's tools, or will not get them.
func (m *screenMachine) watchStart(atPrompt bool) {
	if !m.Started && atPrompt && (!m.obs.toolsPending || m.passed(m.stateSince, toolsPatience)) {
		m.Started = true
		m.meterAt = m.now
	}
}

func (m *screenMachine) settled() bool { return m.passed(m.screenSince, m.traits.Settle) }

// spinning reports an agent at work, whose screen matters only once it shows something new.
func (m *screenMachine) spinning() bool {
	t := m.Turn
	return t != nil && t.Phase == running && !t.Stop && !m.obs.seen.Idle && !isDialog(m.obs.seen)
}

// schedule closes a step, and sets the time of the next if no output comes first. A
// screen is looked at just as it settles. While any longer wait may be running, looks
// come ever further apart; an agent at rest gets none.
func (m *screenMachine) schedule(next action, waiting bool) {
	if next.verb != wait {
		m.actedAt = m.now
	}
	if m.spinning() {
		m.lookAt(m.now + longestTick)
		return
	}
	for _, since := range []time.Duration{m.screenSince, m.stateSince} {
		if !m.passed(since, m.traits.Settle) {
			m.lookAt(since + m.traits.Settle)
		}
	}
	if waiting || !m.atRest() {
		age := m.now - max(m.stateSince, m.actedAt)
		m.lookAt(m.now + min(shortestPoll+age/8, longestTick))
	}
}

// atRest reports that nothing but a change of the screen, or a request, can bring news.
func (m *screenMachine) atRest() bool {
	seen := m.obs.seen
	inTurn := m.Turn != nil && m.Turn.Phase != interrupted
	asks := isDialog(seen) || m.Dialog.ID != "" || seen.WaitKeys != nil
	return m.Started && !inTurn && !asks && m.Leftover == "" && (isEmptyPrompt(seen) || m.passed(m.stateSince, unrest))
}

// keys presses keys and leaves the stamp as it is.
func (m *screenMachine) keys(keys []string) action {
	return action{verb: press, words: keys, stamp: m.obs.stamp}
}
