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

// spoolState is a host's side of its two spools.
type spoolState struct {
	// ordersOffset is how far the orders have been read, and offered the last Delivery's key.
	ordersOffset    int64
	lastDeliveryKey string
	reported        Status
	// unwritten holds the entries that a full disk has refused, until retry.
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

// publish tells the runner and then the person. The drawing is what wakes the runner.
func (h *host) publish() {
	status := h.status()
	h.flushEntries()
	if status != h.reported {
		h.report(Entry{})
	}
	style, hint := console.Dim, ""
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
	entry.Time, entry.Status = time.Now(), h.status()
	return entry
}

func (h *host) report(entry Entry) {
	if h.dir != nil {
		h.unwritten, h.reported = append(h.unwritten, h.withStatus(entry)), h.status()
		h.flushEntries()
	}
}

// reportEnd tells how the latest turn ended.
func (h *host) reportEnd(outcome plugins.Outcome) {
	entry := Entry{Ended: &outcome}
	name := replyPrefix + strconv.Itoa(h.turnCount)
	if h.dir != nil && len(outcome.Reply) >= spool.LongText && spool.WriteText(h.dir, name, outcome.Reply) == nil {
		entry.ReplyFile = name
		outcome.Reply = ""
	}
	h.report(entry)
}

func (h *host) entriesSpool() spool.File { return spool.File{Dir: h.dir, Name: entriesFile} }

// reportSynced reports whether an entry is saved so that it outlasts a crash of the machine.
func (h *host) reportSynced(entry Entry) bool {
	h.flushEntries()
	if len(h.unwritten) > 0 || appendJSON(h.entriesSpool(), h.withStatus(entry)) != nil {
		return false
	}
	_ = h.entriesSpool().Sync() // the runner may have read it, so it stands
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
