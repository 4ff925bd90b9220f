package rules

import (
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// The agent's permission hook reports what it requests. The screen gives the keys that
// answer a request, and tells which one is showing if there are several.

const (
	// dialogKeyDelay is how long agents ignore keys in a new dialog.
	dialogKeyDelay = 700 * time.Millisecond
	// dialogFillTimeout is how long to wait for an incomplete request. Its hook may still
	// be running, and OpenCode draws the dialog before it has the command.
	dialogFillTimeout = 2 * time.Second
	// maxRequestAge is how long before its dialog a hook may report a request.
	maxRequestAge = 5 * time.Second
	// subjectPartLength is how many letters of a long subject identify it.
	subjectPartLength = 32
)

// hookRequest is a request that a hook has reported, and that may still be open.
type hookRequest struct {
	plugins.ToolCall
	At time.Time `json:"At"`
	// IsShown says that the open dialog shows this request.
	IsShown bool `json:"Shown,omitempty"`
}

// trackDialog opens and closes the dialog as the screen changes. It tells one dialog from the next by what it asks.
func (m *FullScreenMachine) trackDialog() {
	seen := m.obs.Seen
	m.isDialogInDoubt = false
	if !IsDialog(seen) {
		if seen.State != types.StateUnknown {
			m.dropShownRequest()
		}
		if seen.State != types.StateUnknown || m.hasElapsed(m.stateSince, halfDrawnTimeout) {
			m.closeDialog()
		}
		return
	}
	request, index := m.currentRequest()
	isHalfErased := m.answeredAt > 0 && !request.CanApprove
	if m.isDialogOpen() && (isHalfErased || stripSpace(request.Summary) == stripSpace(m.Dialog.Summary)) {
		return
	}
	showsAnotherRequest := index >= 0 && !m.Requests[index].IsShown
	// A frame that is half drawn shows only a part of the same request.
	m.isDialogInDoubt = m.hasUnansweredDialog() && !showsAnotherRequest && !m.isSettled()
	if m.isDialogInDoubt {
		return
	}
	if m.answeredAt > 0 || showsAnotherRequest {
		m.dropShownRequest()
		request, index = m.currentRequest()
	}
	m.closeDialog()
	isIncomplete := request.CanDeny && (!request.CanApprove || m.HasHooks && index < 0)
	if !m.isSettled() || isIncomplete && !m.hasElapsed(m.stateSince, dialogFillTimeout) {
		return
	}
	if index >= 0 {
		m.Requests[index].IsShown = true
	}
	if m.showsConfinedRequest() {
		m.numberDialog(request)
		return
	}
	m.openDialog(request)
}

// dropShownRequest forgets the request whose dialog has been answered.
func (m *FullScreenMachine) dropShownRequest() {
	m.Requests = slices.DeleteFunc(m.Requests, func(request hookRequest) bool { return request.IsShown })
}

// dropRequestFor forgets the request of a call that ended with no dialog, since another hook answered it.
func (m *FullScreenMachine) dropRequestFor(ended plugins.ToolCall) {
	at := slices.IndexFunc(m.Requests, func(request hookRequest) bool {
		return !request.IsShown && request.Name == ended.Name && request.Subject == ended.Subject
	})
	if at >= 0 {
		m.Requests = slices.Delete(m.Requests, at, at+1)
	}
}

// currentRequest returns what the dialog asks, and the index of the matching entry of Requests, or -1.
func (m *FullScreenMachine) currentRequest() (request runner.Request, index int) {
	request = m.shownRequest()
	drawn := m.obs.Seen.Request
	if drawn == nil || drawn.Approve == nil {
		return request, -1 // not a permission request: a question, or a dialog that crux may not answer
	}
	index = m.matchRequest(drawn)
	var note string
	if index < 0 && m.hasOneFreshRequest() {
		index = 0
		if !drawn.Partial {
			note = " (its pane shows: " + drawn.Summary + ")"
		}
	}
	if index >= 0 {
		call := m.Requests[index]
		request.Summary = call.Name + ": " + singleLine(call.Subject) + note
		request.CanApprove = true
	}
	return request, index
}

// matchRequest returns the index of the request that a dialog shows, or -1. Of the requests that
// it shows in full, the longest wins. A partial match counts only if no other request matches.
func (m *FullScreenMachine) matchRequest(drawn *types.Request) int {
	shown := lettersOnly(drawn.Summary)
	whole := -1
	longest := 0
	var parts []int
	for i, request := range m.Requests {
		subject := request.Subject
		if path.IsAbs(subject) && !strings.ContainsAny(subject, " \n") {
			subject = path.Base(subject) // agents shorten a file's path
		}
		subject = lettersOnly(subject)
		head := subject[:min(len(subject), subjectPartLength)]
		tail := subject[max(len(subject)-subjectPartLength, 0):]
		switch {
		case len(subject) > longest && strings.Contains(shown, subject):
			whole = i
			longest = len(subject)
		case drawn.Partial && (strings.Contains(shown, head) || strings.Contains(shown, tail)):
			parts = append(parts, i)
		}
	}
	switch {
	case len(parts) == 0:
		return whole
	case len(parts) == 1 && whole < 0:
		return parts[0]
	}
	return -1
}

// hasOneFreshRequest reports whether there is exactly one request, and it was reported together with the dialog.
func (m *FullScreenMachine) hasOneFreshRequest() bool {
	opened := m.wall.Add(m.stateSince - m.now)
	return len(m.Requests) == 1 && (m.Requests[0].IsShown || opened.Sub(m.Requests[0].At) < maxRequestAge)
}

// lettersOnly returns a text's letters and digits in lower case, which stay the same however an agent formats it.
func lettersOnly(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
