package rules

import (
	"regexp"
	"slices"
	"time"
)

// Some agents ask before certain commands and edits whatever their settings say. If the sandbox holds such
// a call, crux approves it, and nobody is told of the dialog.

const (
	// proofTimeout is how long an agent may stand at its prompt without having used its sandbox.
	proofTimeout = 15 * time.Second
	// bySandbox is the author of such an approval.
	bySandbox = "sandbox"
)

func (m *FullScreenMachine) isProofOverdue() bool {
	return m.obs.AwaitsProof && m.obs.Seen.Idle && m.hasElapsed(m.stateSince, proofTimeout)
}

// isConfined reports whether the sandbox holds a call, and the user's own rules do not ask for it.
func (m *FullScreenMachine) isConfined(request hookRequest) bool {
	isAskedFor := func(pattern string) bool {
		matches, err := regexp.MatchString(pattern, request.Name+": "+request.Subject)
		return matches || err != nil
	}
	return m.IsConfined && m.HasStarted && request.IsConfinable && !slices.ContainsFunc(m.AlwaysAsk, isAskedFor)
}

// showsConfinedRequest reports whether the dialog on the screen is for a call that the sandbox holds.
func (m *FullScreenMachine) showsConfinedRequest() bool {
	drawn := m.obs.Seen.Request
	index := slices.IndexFunc(m.Requests, func(request hookRequest) bool { return request.IsShown })
	if index < 0 || drawn == nil || drawn.Approve == nil || !m.isConfined(m.Requests[index]) {
		return false
	}
	return drawn.Partial || m.matchRequest(drawn) == index
}

func (m *FullScreenMachine) approveIfConfined() {
	if m.pending == nil && m.hasUnansweredDialog() && m.inputObstacle() == "" && m.showsConfinedRequest() {
		m.pending = &pendingAnswer{id: m.Dialog.ID, approve: true, by: bySandbox}
	}
}

// isLeftToSandbox reports whether a dialog shows that crux is about to approve, or has yet to identify.
func (m *FullScreenMachine) isLeftToSandbox() bool {
	switch {
	case !m.IsConfined || !m.HasStarted || m.obs.Seen.Request == nil:
		return false
	case m.Dialog.ID != "":
		return m.pending != nil && m.pending.by == bySandbox
	}
	return !m.hasElapsed(m.stateSince, dialogFillTimeout) || slices.ContainsFunc(m.Requests, m.isConfined)
}
