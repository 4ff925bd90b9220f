package host

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"crux/internal/connector/console"
	"crux/internal/runner/spool"
	"crux/pkg/types"
	"crux/plugins"
)

// spoolState is the host's position in the two files that it shares with its runner.
type spoolState struct {
	// ordersOffset is how far the orders have been read.
	ordersOffset    int64
	lastDeliveryKey string
	// reported is the status that the runner was last sent.
	reported Status
	// unwritten holds the entries that could not be written, as on a full disk.
	// retry wakes Run to try again.
	unwritten []Entry
	retry     <-chan time.Time
}

func (h *host) status() Status {
	status := Status{PID: os.Getpid(), State: types.StateReady, Draft: h.console.Draft() != "", Conversation: h.Settings.Resume}
	switch {
	case len(h.questions) > 0:
		status.State = types.StateBlocked
		status.Detail = h.questions[0].summary
		status.Question = h.questions[0].number
	case h.waitingFor != "":
		status.State = types.StateBlocked
		status.Detail = h.waitingFor
	case h.turn == nil && h.session == nil:
		status.State = types.StateStarting
	case h.turn != nil || len(h.queued) > 0:
		status.State = types.StateBusy
	}
	return status
}

// publish reports a changed status to the runner, and then redraws the status line.
// The order matters, since the pane's output is what wakes the runner.
func (h *host) publish() {
	status := h.status()
	h.flushEntries()
	if status != h.reported {
		h.report(Entry{})
	}
	style := console.Dim
	var hint string
	switch {
	case status.Question > 0:
		style = console.Notice
		hint = " · y or n, then Enter"
	case status.State == types.StateBlocked:
		style = console.Notice
		hint = " · " + status.Detail
	case h.turn != nil:
		hint = " · Esc interrupts"
	case h.dir == nil:
		hint = " · Ctrl-D leaves"
	}
	if len(h.queued) > 0 {
		hint += fmt.Sprintf(" · %d more to send", len(h.queued))
	}
	h.console.Draw(style, fmt.Sprintf("%s · %s%s", h.Name, status.State, hint))
}

func (h *host) withStatus(entry Entry) Entry {
	entry.Time = time.Now()
	entry.Status = h.status()
	return entry
}

// report sends an entry to the runner, if there is one. An entry that cannot be written now is written later.
func (h *host) report(entry Entry) {
	if h.dir == nil {
		return
	}
	entry = h.withStatus(entry)
	h.unwritten = append(h.unwritten, entry)
	h.reported = entry.Status
	h.flushEntries()
}

// reportEnd reports how the latest turn ended. A long reply goes in a file of its own, if that can be written.
func (h *host) reportEnd(outcome plugins.Outcome) {
	entry := Entry{Ended: &outcome}
	if h.dir != nil && len(outcome.Reply) >= spool.LongText {
		name := replyPrefix + strconv.Itoa(h.turnCount)
		if err := spool.WriteText(h.dir, name, outcome.Reply); err == nil {
			entry.ReplyFile = name
			outcome.Reply = ""
		}
	}
	h.report(entry)
}

func (h *host) entriesSpool() spool.File { return spool.File{Dir: h.dir, Name: entriesFile} }

// reportSynced writes an entry and syncs it, so that it outlasts a crash of the machine.
// It returns false if the entry cannot be written now, and then does not try again.
func (h *host) reportSynced(entry Entry) bool {
	h.flushEntries()
	if len(h.unwritten) > 0 || appendJSON(h.entriesSpool(), h.withStatus(entry)) != nil {
		return false
	}
	_ = h.entriesSpool().Sync() // the runner may have read the entry, so it counts even if this fails
	return true
}

func (h *host) flushEntries() {
	for ; len(h.unwritten) > 0; h.unwritten = h.unwritten[1:] {
		if appendJSON(h.entriesSpool(), h.unwritten[0]) != nil {
			h.retry = time.After(time.Second)
			return
		}
	}
}
