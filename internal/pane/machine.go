// Package pane runs an agent in a tmux pane, and knows it by its screen or, for a
// connector, by what its host reports.
//
// The rules are methods of machine, which takes what was seen and the time and
// returns what to do, with no I/O. Runner does the looking and the typing.
package pane

import (
	"cmp"
	"time"

	"crux/internal/proc"
	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// machine holds the rules for one agent.
type machine struct {
	record
	agent  types.AgentConfig
	traits plugins.Traits
	format func(types.Message) string
	// job is the one that Turn serves. Its text is the store's to keep.
	job *runner.Job
	// typed caches prompts for the job typedFor.
	typed    []string
	typedFor *runner.Job

	in sight
	// The times since which the screen, its state and the turn's phase have been
	// as they are, of the launch, and of the last interrupt.
	screenSince, stateSince, phaseSince, startSince, stopSince time.Duration
	// pastedAt is the time of the last paste, and resizedAt that of the pane's last change of size.
	pastedAt, resizedAt time.Duration
	// clears counts the tries at the leftover, and clearSince is the last of any.
	clears     int
	clearSince time.Duration
	// withdrawn is what the input showed of the prompt that was interrupted at withdrawnAt.
	withdrawn   string
	withdrawnAt time.Duration
	// rest is the last empty prompt seen; draft is the last text seen after it.
	rest  *mark
	draft string
	// draftAt is when that draft first showed.
	draftAt time.Time
	// emptiedAt is when a person's draft left the input, until work shows; else 0.
	emptiedAt time.Duration
	// queued is a prompt that a person submitted during another turn.
	queued string
	// answered says that this launch has seen a turn through.
	answered bool

	// ordered and halted are the turns that a connector's host was last told to start and to stop.
	ordered, halted *turn
	// blockedAt is the last look, if the host waited for a person then.
	blockedAt time.Duration
	// failure is why the host said that it exits.
	failure string

	// wish is an answer to give, and answeredAt when the dialog that shows got one.
	wish       *wish
	answeredAt time.Duration
	// movedAt is when the cursor last moved in a dialog.
	movedAt time.Time
	// meterAt is when to read the agent's usage next, for thread; 0 for not at all.
	meterAt time.Duration
	thread  string

	// status is the agent's, and told is what the supervisor last heard. They
	// differ while a fault keeps the runner from its work.
	status, told runner.Status
	fault        string
	// outbox is for the supervisor, once the record is in the journal.
	outbox []runner.Event
	// alarm is when to look again even if nothing happens; 0 for never.
	alarm time.Duration
}

// sight is one look at the pane.
type sight struct {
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
	toolsPending     bool
	terminal         proc.Terminal
	stamp            string
	signals          []signal
}

type signal struct {
	plugins.Signal
	time time.Time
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
	collect      verb = "collect"
	clearHistory verb = "clear history"
)

// step takes one look.
func (m *machine) step(in sight) action {
	if in.at != m.in.at || in.seen.Input != m.in.seen.Input || in.seen.State != m.in.seen.State {
		m.screenSince = in.now - in.quiet
	}
	if in.seen.State != m.in.seen.State || in.seen.Idle != m.in.seen.Idle {
		m.stateSince = in.now - in.quiet
	}
	if m.in.at.Width > 0 && (in.at.Width != m.in.at.Width || in.height != m.in.height) {
		m.resizedAt = in.now
	}
	if isWorking(in.seen) {
		m.emptiedAt = 0
	} else if m.in.seen.Draft && m.in.seen.Idle && !in.seen.Draft && m.free() && m.Leftover == "" {
		m.emptiedAt = in.now
	}
	if isDialog(in.seen) && isDialog(m.in.seen) && (in.at.X != m.in.at.X || in.at.Row != m.in.at.Row) {
		m.movedAt = in.wall
	}
	m.in, m.alarm = in, 0
	m.checkStamp()
	for _, s := range in.signals {
		m.hear(s)
	}
	if !m.Started && m.atPrompt() && m.hasTools() {
		m.Started, m.meterAt = true, in.now
	}
	m.watchDialog()
	m.watchWithdrawn()
	m.watchPerson()
	next := m.decide()
	m.publish()
	return next
}

func (m *machine) decide() action {
	if keys := m.in.seen.WaitKeys; keys != nil && (m.Turn != nil || m.Last.Ending == types.EndLimited) {
		if t := m.Turn; t != nil && t.Phase == pasted {
			t.Active, m.phaseSince = true, m.in.now // like any dialog, it drops a paste
		}
		// The pause leaves the dialog to a person who is moving through it.
		if !m.passed(m.screenSince, time.Second) {
			return action{}
		}
		// It can open late, for the turn before, when the next message is already on its way.
		if m.screenSince = m.in.now; m.Turn != nil && (m.Turn.Phase == running || m.Turn.Phase == entered && !m.Hooked) {
			m.Turn.Limit = cmp.Or(m.in.seen.Detail, "usage limit")
		}
		return m.keys(keys)
	}
	if next := m.answerDialog(); next.verb != wait {
		return next
	}
	if m.draftVanished() {
		if m.passed(max(m.emptiedAt, m.stateSince), max(m.traits.Lag, transcriptGrace)) {
			return action{verb: trace}
		}
		return action{}
	}
	if m.Turn == nil {
		return m.clearLeftover()
	}
	switch m.Turn.Phase {
	case waiting:
		return m.awaitPrompt()
	case pasted:
		return m.awaitArrival()
	case entered:
		return m.awaitTaking()
	case running:
		return m.awaitEnd()
	}
	return action{}
}

// passed reports whether a span has gone by, and otherwise asks for a look then.
func (m *machine) passed(since, span time.Duration) bool {
	if m.in.now-since >= span {
		return true
	}
	m.lookAt(since + span)
	return false
}

func (m *machine) lookAt(when time.Duration) {
	if m.alarm == 0 || when < m.alarm {
		m.alarm = when
	}
}

func (m *machine) settled() bool { return m.passed(m.screenSince, m.traits.Settle) }

// atPrompt reports a prompt that has stood for long enough to count.
func (m *machine) atPrompt() bool {
	switch {
	case !m.in.seen.Idle:
		return false
	case m.traits.FullScreen:
		return m.passed(m.stateSince, m.traits.Settle)
	case m.in.seen.Draft:
		// Half a line of output can look like a prompt with a draft.
		return m.passed(m.stateSince, max(m.traits.Settle, time.Second))
	}
	return m.settled()
}

// keys presses keys and leaves the stamp as it is.
func (m *machine) keys(keys []string) action {
	return action{verb: press, words: keys, stamp: m.in.stamp}
}

func (m *machine) emit(event runner.Event) { m.outbox = append(m.outbox, event) }

func (m *machine) enter(next phase) {
	m.Turn.Phase, m.phaseSince, m.Unused = next, m.in.now, false
}
