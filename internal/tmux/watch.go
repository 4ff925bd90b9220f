package tmux

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The sequences that switch bracketed paste, as %output escapes them.
const (
	pasteMode   = `\033[?2004`
	pasteModeOn = pasteMode + "h"
)

// paneActivity is what the notifications about one pane have shown so far.
type paneActivity struct {
	wake chan<- struct{}
	// changedAt is the time of the last notification.
	changedAt time.Time
	// hasUnseenChange means that no capture has followed that notification.
	hasUnseenChange bool
	repeatFilter
	// isBracketed is valid once isPasteModeKnown is set.
	isPasteModeKnown, isBracketed bool
	// wantsFocus means that the program has asked for focus reports.
	wantsFocus bool
	// tail is the end of the last piece of output, since an escape sequence can span two pieces.
	tail string
}

// watcher turns notifications into wake-ups for whoever watches a pane.
type watcher struct {
	mu    sync.Mutex
	panes map[string]*paneActivity
	// session holds the id and the name of the session that the connection is attached to.
	session atomic.Pointer[[2]string]
	// attached is closed once session is set.
	attached chan struct{}
	// guardNeeded is signalled when the subscription of subscribeToRisks fires.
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
		session := w.session.Load()
		if session == nil && kind == "%session-changed" {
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

// trackModes follows the terminal modes that a piece of output switches.
func (a *paneActivity) trackModes(data string) {
	boundary := a.tail + data[:min(len(data), len(pasteModeOn))]
	for _, text := range []string{boundary, data} {
		a.trackFocusMode(text)
		if !strings.Contains(text, pasteMode) {
			continue
		}
		on := strings.LastIndex(text, pasteModeOn)
		off := strings.LastIndex(text, pasteMode+"l")
		if on != off { // both are -1 if the program only queries the mode
			a.isPasteModeKnown = true
			a.isBracketed = on > off
		}
	}
	if len(data) < len(pasteMode) {
		data = boundary
	}
	a.tail = strings.Clone(data[max(len(data)-len(pasteMode), 0):])
}
