package github

import (
	"slices"
	"time"

	gh "github.com/google/go-github/v93/github"
)

// history is what decides which text of an issue, if any, may reach an agent.
type history struct {
	// titles and bodies are oldest first, and never empty.
	titles, bodies []version
	// byWriters is true if people with write access have written every one of them.
	byWriters bool
	// labelled is when such a person put the label on, or zero if someone else did.
	labelled time.Time
}

// version is a title or a body from a time on.
type version struct {
	text string
	at   time.Time
	by   *gh.User
	// lost is true if GitHub no longer has the text. Its author can delete it from the history.
	lost bool
}

// vouchedText returns the text that people with write access have written or labelled, or why there is none.
func (h history) vouchedText() (title, body, doubt string) {
	lastBody := h.bodies[len(h.bodies)-1]
	if h.byWriters && !lastBody.lost {
		return h.titles[len(h.titles)-1].text, lastBody.text, ""
	}
	if h.labelled.IsZero() {
		return "", "", "its text is not only by people with write access, and no such person put the label on it"
	}
	title, titleKnown := textAt(h.titles, h.labelled)
	body, bodyKnown := textAt(h.bodies, h.labelled)
	if !titleKnown || !bodyKnown {
		return "", "", "it was edited, and GitHub does not show what it said when it was labelled"
	}
	return title, body, ""
}

// textAt returns the text that stood at a time. GitHub gives times in whole seconds, so an edit in that
// very second may have come before or after, and then the text is not known.
func textAt(versions []version, at time.Time) (text string, known bool) {
	for i, v := range slices.Backward(versions) {
		if v.at.After(at) {
			continue
		}
		if v.lost || v.at.Equal(at) && i > 0 {
			return "", false
		}
		return v.text, true
	}
	return "", false
}
