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

// activity is what the output of one pane has told so far.
type activity struct {
	wake chan<- struct{}
	// changed is the time of the last notification; unseen says that no look has followed it.
	changed time.Time
	unseen  bool
	repeats
	// bracketed is valid once switched is set.
	switched, bracketed bool
	// wantsFocus says that the program has asked for reports of the focus.
	wantsFocus bool
	// tail is the end of the last piece, since a sequence can span two.
	tail string
}

// watchList turns notifications into wake-ups for whoever watches a pane.
type watchList struct {
	mu    sync.Mutex
	panes map[string]*activity
	// session is the id and the name of the one that the connection is attached to.
	session  atomic.Pointer[[2]string]
	attached chan struct{}
	// atRisk is signalled when watchRisks calls for the guard.
	atRisk chan struct{}
}

func newWatchList() *watchList {
	return &watchList{panes: map[string]*activity{}, attached: make(chan struct{}), atRisk: make(chan struct{}, 1)}
}

func (w *watchList) notify(line string) {
	kind, rest, _ := strings.Cut(line, " ")
	id, data, _ := strings.Cut(rest, " ")
	switch kind {
	case "%output":
		w.update(id, func(a *activity) { a.output(data) })
	case "%pane-mode-changed":
		w.update(id, (*activity).signal)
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
			signal(w.atRisk)
		}
	case "%layout-change", "%window-close", "%unlinked-window-close":
		w.wakeAll() // these do not say which pane went or died
	}
}

// update runs change on a pane's record. Output can come before anyone has
// learnt the pane's id, so records are made on first use.
func (w *watchList) update(pane string, change func(*activity)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.panes[pane] == nil {
		w.panes[pane] = &activity{}
	}
	change(w.panes[pane])
}

func (w *watchList) forget(pane string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.panes, pane)
}

func (w *watchList) wakeAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, a := range w.panes {
		a.signal()
	}
}

func (a *activity) output(data string) {
	a.record(data)
	if a.repeated(data) {
		a.changed = time.Now()
		a.unseen = true
		a.holdBack(a.wake)
	} else {
		a.signal()
	}
}

func (a *activity) signal() {
	a.changed = time.Now()
	a.unseen = true
	signal(a.wake)
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (a *activity) record(data string) {
	seam := a.tail + data[:min(len(data), len(pasteModeOn))]
	for _, text := range []string{seam, data} {
		a.noteFocus(text)
		if strings.Contains(text, pasteMode) { // which may be only a question about it
			if on, off := strings.LastIndex(text, pasteModeOn), strings.LastIndex(text, pasteMode+"l"); on != off {
				a.switched = true
				a.bracketed = on > off
			}
		}
	}
	if len(data) < len(pasteMode) {
		data = seam
	}
	a.tail = strings.Clone(data[max(len(data)-len(pasteMode), 0):])
}
