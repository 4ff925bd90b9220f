package tmux

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The switches of bracketed paste, as %output escapes them.
const (
	pasteMode   = `\033[?2004`
	pasteModeOn = pasteMode + "h"
)

// paneActivity is what the output of one pane has told so far.
type paneActivity struct {
	wake chan<- struct{}
	// changedAt is the time of the last notification; unseen says that no look has followed it.
	changedAt       time.Time
	hasUnseenChange bool
	repeatFilter
	// isBracketed is valid once switched is set.
	isPasteModeKnown, isBracketed bool
	// wantsFocus says that the program has asked for reports of the focus.
	wantsFocus bool
	// tail is the end of the last piece, since a sequence can span two.
	tail string
}

// watcher turns notifications into wake-ups for whoever watches a pane.
type watcher struct {
	mu    sync.Mutex
	panes map[string]*paneActivity
	// session is the id and the name of the one that the connection is attached to.
	session  atomic.Pointer[[2]string]
	attached chan struct{}
	// guardNeeded is signalled when subscribeToRisks calls for the guard.
	guardNeeded chan struct{}
}

func newWatcher() *watcher {
	return &watcher{panes: map[string]*paneActivity{}, attached: make(chan struct{}), guardNeeded: make(chan struct{}, 1)}
}

func (w *watcher) handleNotification(line string) {
	kind, rest, _ := strings.Cut(line, " ")
	id, data, _ := strings.Cut(rest, " ")
	switch kind {
	case "%output":
		w.update(id, func(a *paneActivity) { a.handleOutput(data) })
	case "%pane-mode-changed":
		w.update(id, (*paneActivity).markChanged)
	case "%session-changed", "%session-renamed":
		if session := w.session.Load(); session == nil && kind == "%session-changed" {
			w.session.Store(&[2]string{id, data})
			close(w.attached)
		} else if session != nil && session[0] == id {
			w.session.Store(&[2]string{id, data})
		}
	case "%subscription-changed":
		if id != guardAlias {
			w.wakeAll()
		} else if strings.HasSuffix(data, ": 1") {
			signal(w.guardNeeded)
		}
	case "%layout-change", "%window-close", "%unlinked-window-close":
		w.wakeAll() // these do not say which pane went or died
	}
}

// update runs change on a pane's record. Output can come before anyone has
// learnt the pane's id, so records are made on first use.
func (w *watcher) update(pane string, change func(*paneActivity)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.panes[pane] == nil {
		w.panes[pane] = &paneActivity{}
	}
	change(w.panes[pane])
}

func (w *watcher) forget(pane string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.panes, pane)
}

func (w *watcher) wakeAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, a := range w.panes {
		a.markChanged()
	}
}

func (a *paneActivity) handleOutput(data string) {
	a.trackModes(data)
	if a.addPiece(data) {
		a.changedAt = time.Now()
		a.hasUnseenChange = true
		a.delayWake(a.wake)
	} else {
		a.markChanged()
	}
}

func (a *paneActivity) markChanged() {
	a.changedAt = time.Now()
	a.hasUnseenChange = true
	signal(a.wake)
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (a *paneActivity) trackModes(data string) {
	boundary := a.tail + data[:min(len(data), len(pasteModeOn))]
	for _, text := range []string{boundary, data} {
		a.trackFocusMode(text)
		if strings.Contains(text, pasteMode) { // which may be only a question about it
			if on, off := strings.LastIndex(text, pasteModeOn), strings.LastIndex(text, pasteMode+"l"); on != off {
				a.isPasteModeKnown = true
				a.isBracketed = on > off
			}
		}
	}
	if len(data) < len(pasteMode) {
		data = boundary
	}
	a.tail = strings.Clone(data[max(len(data)-len(pasteMode), 0):])
}
