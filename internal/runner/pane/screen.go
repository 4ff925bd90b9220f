package pane

import (
	"time"

	"crux/internal/proc"
	"crux/pkg/types"
)

const (
	// MinPollInterval is the first wait for what shows on no screen, such as a deadline.
	MinPollInterval = 20 * time.Millisecond
	// restDelay is how long a screen that is not an empty prompt can take to be believed.
	restDelay = 2 * layoutTimeout
)

// screenMachine is the part that FullScreenMachine and LineMachine share: what it
// takes to know an agent by its screen, and to type into it.
type screenMachine struct {
	*core
	*screenRecord
	// obs is the latest observation.
	obs Observation
	// screenSince and stateSince are the times since which the screen and its state have been so.
	screenSince, stateSince time.Duration
	// actedAt is the time of the last step that did something.
	actedAt time.Duration
	// personTypedAt is when a person last pressed a key in the pane.
	personTypedAt time.Time
	// clearCount counts the tries at the leftover, and clearedAt is the last of any.
	clearCount int
	clearedAt  time.Duration
}

// Observation is one look at the pane.
type Observation struct {
	// Now leaves out time asleep; wall does not.
	Now  time.Duration
	Wall time.Time
	// Quiet is how long before now the screen came to be so, where tmux's output tells.
	Quiet  time.Duration
	Seen   types.Observation
	cursor position
	lines  []types.Line
	// height is the number of rows of the screen, and history that of the scrollback.
	height, history        int
	InCopyMode, IsInputOff bool
	// IsPersonTyping says that a person has just pressed a key, and LastKey when they last did, to the second.
	IsPersonTyping bool
	LastKey        time.Time
	// BracketedPaste is the state of bracketed paste, if the agent has switched it.
	BracketedPaste *bool
	AwaitsTools    bool
	Terminal       proc.Terminal
	Stamp          string
	lineObservation
}

// Action is the one thing to do before the next look. It may be refused or
// lost, so the rules go by the next look and never assume that it happened.
type Action struct {
	Kind  ActionKind
	Args  []string // the pieces to paste, or the keys
	Stamp string
}

type ActionKind string

const (
	Wait           ActionKind = ""
	StepAgain      ActionKind = "look again"
	Paste          ActionKind = "paste"
	Press          ActionKind = "press"
	ForceKeys      ActionKind = "force"
	AnswerDialog   ActionKind = "answer"
	CheckDraft     ActionKind = "trace"
	CheckRefusal   ActionKind = "verify"
	Collect        ActionKind = "collect"
	MeasureCPU     ActionKind = "measure"
	ClearHistory   ActionKind = "clear history"
	RestartProgram ActionKind = "replace"
)

func isDialog(seen types.Observation) bool { return seen.State == types.StateBlocked }

// isWorking includes an agent that retries a limit by itself.
func isWorking(seen types.Observation) bool {
	return seen.State == types.StateBusy || seen.State == types.StateRateLimited && !seen.Idle
}

func isEmptyPrompt(seen types.Observation) bool { return seen.Idle && !seen.Draft }

// beginScreenStep opens a step. moved says that the screen has changed in a way that must settle.
func (m *screenMachine) beginScreenStep(next Observation, moved bool) {
	last := m.obs
	m.obs = next
	m.beginStep(next.Now, next.Wall)
	if moved || next.Seen.Input != last.Seen.Input || next.Seen.State != last.Seen.State {
		m.screenSince = next.Now - next.Quiet
	}
	if next.Seen.State != last.Seen.State || next.Seen.Idle != last.Seen.Idle {
		m.stateSince = next.Now - next.Quiet
	}
	if next.IsPersonTyping {
		m.personTypedAt = next.Wall
	}
	m.checkStamp(next.Stamp)
}

// trackStart notes the first prompt at which the agent has crux's tools, or will not get them.
func (m *screenMachine) trackStart(atPrompt bool) {
	if !m.HasStarted && atPrompt && (!m.obs.AwaitsTools || m.hasElapsed(m.stateSince, toolsTimeout)) {
		m.HasStarted = true
		m.usageRequestedAt = m.now
	}
}

func (m *screenMachine) isSettled() bool { return m.hasElapsed(m.screenSince, m.traits.Settle) }

// isSpinning reports an agent at work, whose screen matters only once it shows something new.
func (m *screenMachine) isSpinning() bool {
	t := m.Turn
	return t != nil && t.Phase == phaseRunning && !t.ShouldStop && !m.obs.Seen.Idle && !isDialog(m.obs.Seen)
}

// finishStep closes a step, and sets the time of the next if no output comes first. A
// screen is looked at just as it settles. While any longer wait may be running, looks
// come ever further apart; an agent at rest gets none.
func (m *screenMachine) finishStep(next Action, waiting bool) {
	if next.Kind != Wait {
		m.actedAt = m.now
	}
	if m.isSpinning() {
		m.stepBy(m.now + MaxPollInterval)
		return
	}
	for _, since := range []time.Duration{m.screenSince, m.stateSince} {
		if !m.hasElapsed(since, m.traits.Settle) {
			m.stepBy(since + m.traits.Settle)
		}
	}
	if waiting || !m.isAtRest() {
		age := m.now - max(m.stateSince, m.actedAt)
		m.stepBy(m.now + min(MinPollInterval+age/8, MaxPollInterval))
	}
}

// isAtRest reports that nothing but a change of the screen, or a request, can bring news.
func (m *screenMachine) isAtRest() bool {
	seen := m.obs.Seen
	inTurn := m.Turn != nil && m.Turn.Phase != phaseInterrupted
	asks := isDialog(seen) || m.Dialog.ID != "" || seen.WaitKeys != nil
	return m.HasStarted && !inTurn && !asks && m.Leftover == "" && (isEmptyPrompt(seen) || m.hasElapsed(m.stateSince, restDelay))
}

// pressKeys presses keys and leaves the stamp as it is.
func (m *screenMachine) pressKeys(keys []string) Action {
	return Action{Kind: Press, Args: keys, Stamp: m.obs.Stamp}
}
