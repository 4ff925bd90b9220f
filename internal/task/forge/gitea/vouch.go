package gitea

import (
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"
)

// withheld says why an issue's text cannot be used, and what to do about it.
type withheld string

func (w withheld) Error() string { return string(w) }

const (
	notVouched withheld = "neither its author nor whoever labelled it is known to have write access; " +
		"to vouch for it, read it, take the label off and add it again"
	accessHidden withheld = "the site does not show the token whether its author, or whoever labelled it, has write access; " +
		"to vouch for it, read it, take the label off and add it again as the token's own user"
	editedSince withheld = "it may have been edited, and the text that was labelled is not known; " +
		"to vouch for it, read it, take the label off and add it again"
	noHistory withheld = "its author is not known to have write access, and the site does not show crux whether it was edited " +
		"after it was labelled; to vouch for it, open an issue of your own with its text"
)

// event is an entry in an issue's timeline. The SDK's type cannot decode one that has a label.
type event struct {
	ID      int64     `json:"id"`
	Type    string    `json:"type"`
	User    *sdk.User `json:"user"`
	Created time.Time `json:"created_at"`
	// Body is "1" if Label was added, and "" if it was taken off.
	Body     string     `json:"body"`
	Label    *sdk.Label `json:"label"`
	OldTitle string     `json:"old_title"`
	NewTitle string     `json:"new_title"`
}

// lastAdded returns the event that has put a label on, or the zero event. A template's label is added by the author.
func lastAdded(timeline []event, label int64) event {
	var added event
	for _, e := range timeline {
		switch {
		case e.Type != "label" || e.Label == nil || e.Label.ID != label:
		case e.Body == "1":
			added = e
		default:
			added = event{}
		}
	}
	return added
}

// titleAt returns the title as it was at an event. Ids give the order, even within a second.
func titleAt(timeline []event, at event, title string) string {
	for _, e := range timeline {
		switch {
		case e.Type != "change_title":
		case e.ID > at.ID:
			return e.OldTitle
		default:
			title = e.NewTitle
		}
	}
	return title
}

// showsTitle reports whether the start of a timeline is enough for titleAt: it has a change of the title,
// or it reaches the time when the issue was last updated.
func showsTitle(start []event, updated time.Time) bool {
	return slices.ContainsFunc(start, func(e event) bool { return e.Type == "change_title" || !e.Created.Before(updated) })
}

// revision is an entry in the history of an issue's body. The first is the body as it was opened.
type revision struct {
	id   int64
	made time.Time
}

// maxRevisions is how many Gitea keeps. Beyond that it drops some, though never the first or the last.
const maxRevisions = 20

// revisionAt returns the revision that stood at a time, or false if that is in doubt. Times are whole
// seconds, so an edit in the same second may have come before or after.
func revisionAt(history []revision, at time.Time) (revision, bool) {
	edits := history[1:]
	next := slices.IndexFunc(edits, func(r revision) bool { return !r.made.Before(at) })
	if next < 0 {
		return history[len(history)-1], true
	}
	return history[next], edits[next].made.After(at) && len(history) < maxRevisions
}
