package kit

import (
	"crux/pkg/types"
	"crux/plugins/screen"
)

// Observe returns the result of a screen rule. rule is the rule's name, detail is one line for a
// person, and evidence is the lines that matched. `crux explain` prints all three.
func Observe(state types.State, rule, detail string, evidence ...string) types.Observation {
	return types.Observation{State: state, Rule: rule, Detail: detail, Evidence: evidence}
}

// Blocked is the result for a screen that waits for a person.
func Blocked(rule, detail string, evidence ...string) types.Observation {
	return Observe(types.StateBlocked, rule, detail, evidence...)
}

// Busy is the result for a screen on which a turn is running.
func Busy(rule string, evidence ...string) types.Observation {
	return Observe(types.StateBusy, rule, "", evidence...)
}

// Unknown is the result for a screen that is not understood. crux types nothing into it.
func Unknown(rule string, evidence ...string) types.Observation {
	return Observe(types.StateUnknown, rule, "", evidence...)
}

// Idle is the result for an agent that waits at its prompt. Its state is ready, unless the last
// turn ended in a limit or an error.
func Idle(ending types.Ending, evidence ...string) types.Observation {
	obs := types.Observation{State: types.StateReady, Idle: true, Ending: ending, Rule: "prompt", Evidence: evidence}
	switch ending {
	case types.EndLimited:
		obs.State = types.StateRateLimited
		obs.Rule = "limit"
	case types.EndFailed, types.EndUnreachable:
		obs.State = types.StateError
		obs.Rule = "error"
	}
	return obs
}

// KnownDialog is a screen rule for a dialog that is recognised by its text, and that only a
// person may answer.
type KnownDialog struct {
	// Text is a part of the dialog. Letter case and line breaks are ignored.
	Text string
	// Rule and Detail are as for Observe. Detail should say how to answer.
	Rule, Detail string
}

// MatchDialog returns the result for the first of the dialogs whose text is in the lines.
func MatchDialog(dialogs []KnownDialog, lines []types.Line, evidence []string) (types.Observation, bool) {
	text := screen.Join(lines)
	for _, dialog := range dialogs {
		if screen.Contains(text, dialog.Text) {
			return Blocked(dialog.Rule, dialog.Detail, evidence...), true
		}
	}
	return types.Observation{}, false
}
