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

// link is a host's side of its two spools.
type link struct {
	// offset is how far the orders have been read, and offered the last Delivery's key.
	offset  int64
	offered string
	told    Status
	// unsaved holds the entries that a full disk has refused, until retry.
	unsaved []Entry
	retry   <-chan time.Time
}

// obey carries out the runner's new orders.
func (h *host) obey() {
	if h.dir == nil {
		return
	}
	var orders []Order
	file := spool.File{Dir: h.dir, Name: ordersFile}
	orders, h.offset = readJSON[Order](file, h.offset)
	for _, order := range orders {
		switch delivery, answer := order.Deliver, order.Answer; {
		case delivery != nil && delivery.Key != h.offered:
			h.offered = delivery.Key
			if delivery.Text == "" || delivery.After != h.turns ||
				!h.free() || len(h.typed) > 0 || h.console.Draft() != "" || !h.begin(*delivery) {
				h.tell(Entry{Refused: delivery.Key})
			}
		case order.Interrupt == h.turns && h.turn != nil:
			h.turn.cancel()
		case answer != nil && len(h.questions) > 0 && h.questions[0].number == answer.Question:
			h.settle(answer.Approve)
			h.tell(Entry{Answered: answer})
		}
	}
	if len(orders) > 0 {
		_ = file.Drop(h.offset) // or else with the next
	}
}

func (h *host) status() Status {
	status := Status{PID: os.Getpid(), State: types.StateReady, Draft: h.console.Draft() != "", Conversation: h.Settings.Resume}
	switch {
	case len(h.questions) > 0:
		status.State = types.StateBlocked
		status.Detail = h.questions[0].summary
		status.Question = h.questions[0].number
	case h.waiting != "":
		status.State = types.StateBlocked
		status.Detail = h.waiting
	case h.turn == nil && h.session == nil:
		status.State = types.StateStarting
	case h.turn != nil || len(h.typed) > 0:
		status.State = types.StateBusy
	}
	return status
}

// publish tells the runner and then the person. The drawing is what wakes the runner.
func (h *host) publish() {
	status := h.status()
	h.save()
	if status != h.told {
		h.tell(Entry{})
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
	if len(h.typed) > 0 {
		hint += fmt.Sprintf(" · %d more to send", len(h.typed))
	}
	h.console.Draw(style, fmt.Sprintf("%s · %s%s", h.Name, status.State, hint))
}

func (h *host) stamp(entry Entry) Entry {
	entry.Time, entry.Status = time.Now(), h.status()
	return entry
}

func (h *host) tell(entry Entry) {
	if h.dir != nil {
		h.unsaved, h.told = append(h.unsaved, h.stamp(entry)), h.status()
		h.save()
	}
}

// tellEnd tells how the latest turn ended.
func (h *host) tellEnd(outcome plugins.Outcome) {
	entry := Entry{Ended: &outcome}
	name := replyPrefix + strconv.Itoa(h.turns)
	if h.dir != nil && len(outcome.Reply) >= spool.LongText && spool.WriteText(h.dir, name, outcome.Reply) == nil {
		entry.ReplyFile = name
		outcome.Reply = ""
	}
	h.tell(entry)
}

func (h *host) entries() spool.File { return spool.File{Dir: h.dir, Name: entriesFile} }

// tellDurably reports whether an entry is saved so that it outlasts a crash of the machine.
func (h *host) tellDurably(entry Entry) bool {
	h.save()
	if len(h.unsaved) > 0 || appendJSON(h.entries(), h.stamp(entry)) != nil {
		return false
	}
	_ = h.entries().Sync() // the runner may have read it, so it stands
	return true
}

func (h *host) save() {
	for ; len(h.unsaved) > 0; h.unsaved = h.unsaved[1:] {
		if appendJSON(h.entries(), h.unsaved[0]) != nil {
			h.retry = time.After(time.Second)
			return
		}
	}
}
