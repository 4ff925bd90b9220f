package rules

import (
	"slices"

	"crux/internal/project"
)

// Some agents end their turn when a request is denied, and no person may be there to
// prompt them. So crux tells them to continue, for as long as they get further.

const (
	// maxRepeats is how many times in a row an agent is told to continue when it has tried nothing new.
	maxRepeats = 2
	// maxDenials limits how often it is told so for one message, whatever it tries.
	maxDenials = 50
	// maxTried limits the length of denialState.Tried, which is in each record of the journal.
	maxTried = 200
)

// denialState is what a message's turns have tried since its first denial.
type denialState struct {
	// Tried holds a hash of each request that was denied, and each tool call that succeeded.
	Tried []string `json:"Tried,omitempty"`
	// HasGotFurther says that this turn has added to Tried. RepeatCount counts the turns in a row that did not.
	HasGotFurther bool `json:"GotFurther,omitempty"`
	RepeatCount   int  `json:"Repeats,omitempty"`
}

// noteTried records a request or a tool call, by its summary.
func (d *denialState) noteTried(summary string) {
	key := project.Key(summary)
	if !slices.Contains(d.Tried, key) {
		d.Tried = append(d.Tried[max(len(d.Tried)+1-maxTried, 0):], key)
		d.HasGotFurther = true
	}
}

func (t *turn) mayContinueAfterDenial() bool {
	return t.DenialCount < maxDenials && (t.HasGotFurther || t.RepeatCount < maxRepeats)
}

// continueAfterDenial starts a turn that tells the agent to continue.
func (m *FullScreenMachine) continueAfterDenial() {
	t := m.Turn
	m.requestTurnUsage(m.wall)
	m.Turn = &turn{ID: t.ID, Attempt: t.Attempt, DenialCount: t.DenialCount + 1}
	m.Turn.Tried = t.Tried
	if !t.HasGotFurther {
		m.Turn.RepeatCount = t.RepeatCount + 1
	}
	m.setPhase(phaseWaiting)
	m.StepBy(m.now)
}
