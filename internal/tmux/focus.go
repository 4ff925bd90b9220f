package tmux

import "strings"

// focusMode is the number of the terminal mode in which a program is told when it gains and loses the focus.
const focusMode = "1004"

// StopFocusReports makes a pane safe to show, move and close once its program has ended. Before 3.6,
// tmux can crash when it reports a change of focus to a dead pane, and only a reset ends those
// reports. A reset clears the screen, so it is skipped for a pane that never asked for them.
func (p *Pane) StopFocusReports() {
	var asked bool
	p.conn.watch.update(p.ID, func(a *paneActivity) { asked = a.wantsFocus })
	if !p.isFocusStopped && (asked || !p.hasSeenAllOutput) && p.conn.isVersion("3.3", "3.4", "3.5") {
		_, _ = p.run(command("send-keys", "-R", "-t", p.ID)) // the pane may be gone
	}
	p.isFocusStopped = true
}

// trackFocusMode notes output that may switch the mode on, alone or with other modes.
func (a *paneActivity) trackFocusMode(text string) {
	a.wantsFocus = a.wantsFocus || strings.Contains(text, focusMode+"h") || strings.Contains(text, focusMode+";")
}
