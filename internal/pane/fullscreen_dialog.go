package pane

import (
	"time"

	"crux/pkg/types"
)

const (
	// dialogDeafness covers the first moments of a dialog, in which agents ignore keys.
	dialogDeafness = 700 * time.Millisecond
	// dialogFilling is how long a request that cannot be approved may just be
	// incomplete: OpenCode draws the dialog before it has the command.
	dialogFilling = 2 * time.Second
)

// watchDialog tells one dialog from the next by what it asks.
func (m *fullScreenMachine) watchDialog() {
	if seen := m.obs.seen; !isDialog(seen) {
		if seen.State != types.StateUnknown || m.passed(m.stateSince, redrawTime) {
			m.closeDialog()
		}
		return
	}
	shown := m.shownRequest()
	if m.dialogIsOpen() && squeeze(shown.Summary) == squeeze(m.Dialog.Summary) {
		return
	}
	m.closeDialog()
	filling := shown.CanDeny && !shown.CanApprove && !m.passed(m.stateSince, dialogFilling)
	if m.settled() && !filling {
		m.openDialog(shown)
	}
}
